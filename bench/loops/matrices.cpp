// Batches of small matrices.

#include "compare.hpp"

using namespace weft;
using namespace loops;

namespace {

template <long Size>
constexpr void squares(in<double, n, Size, Size> a, out<double, n, Size, Size> c) {
    c = matmul(a, a);
}

template <long Size>
void squares_loop(input<double> a, output<double> c) {
    for (long item = 0; item < items * 4; item += Size * Size)
        for (long i = 0; i < Size && item + Size * Size <= items * 4; ++i)
            for (long j = 0; j < Size; ++j) {
                double total = 0;
                for (long k = 0; k < Size; ++k) total += a[item + i * Size + k] * a[item + k * Size + j];
                c[item + i * Size + j] = total;
            }
}

template <long Size>
void compare_squares() {
    constexpr long count = items * 4 / (Size * Size) * Size * Size;
    compare<squares<Size>, double>(squares_loop<Size>, count, count, -1, 1);
}

template <long Size>
constexpr void transposes(in<double, n, Size, Size> a, out<double, n, Size, Size> t) {
    t = permute<0, 2, 1>(a);
}

template <long Size>
void transposes_loop(input<double> a, output<double> t) {
    for (long item = 0; item + Size * Size <= items; item += Size * Size)
        for (long i = 0; i < Size; ++i)
            for (long j = 0; j < Size; ++j) t[item + i * Size + j] = a[item + j * Size + i];
}

template <long Size>
void compare_transposes() {
    constexpr long count = items / (Size * Size) * Size * Size;
    compare<transposes<Size>, double>(transposes_loop<Size>, count, count, -1, 1);
}

}  // namespace

int main(int count, char** arguments) {
    return run_row(count, arguments,
                   {{"products-2", compare_squares<2>},
                    {"products-3", compare_squares<3>},
                    {"products-4", compare_squares<4>},
                    {"products-6", compare_squares<6>},
                    {"products-8", compare_squares<8>},
                    {"transposes-2", compare_transposes<2>},
                    {"transposes-3", compare_transposes<3>},
                    {"transposes-8", compare_transposes<8>}});
}
