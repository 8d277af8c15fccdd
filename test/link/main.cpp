float on_baseline();
float on_avx2();

int main() {
    const auto is_right = [](float total) { return total > 5.999F && total < 6.001F; };
    return is_right(on_baseline()) && (!__builtin_cpu_supports("avx2") || is_right(on_avx2())) ? 0 : 1;
}
