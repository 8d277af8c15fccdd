#include <algorithm>
#include <array>
#include <cstdio>
#include <fstream>
#include <sstream>
#include <string_view>
#include <weft/npz.hpp>

// What npz.py drives. It loads an archive and saves it again, and prints any failure.
// usage: npz_copy FROM TO [WORD...]

namespace {

using namespace weft;

bool says(std::span<char*> words, std::string_view word) { return std::ranges::find(words, word) != words.end(); }

status load_one(weights& store, const path_or_bytes& source, const load_options& options) {
    npy_array<float> array;
    if (status loaded = try_load_npz(array, source, "w", options); !loaded) return loaded;
    return store.try_set("flat", std::span(array), {array.size()});
}

}  // namespace

int main(int count, char** arguments) {
    if (count < 3) return 2;
    const std::span words(arguments + 3, arguments + count);
    load_options options{.narrow_to_float = says(words, "narrow")};
    if (says(words, "tight")) options.most_inflated_bytes = 0;
    std::ostringstream contents;
    if (says(words, "memory")) contents << std::ifstream(arguments[1], std::ios::binary).rdbuf();
    const std::string bytes = contents.str();
    const auto source =
        says(words, "memory") ? path_or_bytes(std::as_bytes(std::span(bytes))) : path_or_bytes(arguments[1]);

    weights store;
    if (says(words, "filled")) store.set("w", std::vector<float>(1 << 16, 7), {1 << 16});
    if (says(words, "null")) store.set(std::string_view("a\0b", 3), std::array{1}, {});
    if (says(words, "latin")) store.set("caf\xe9", std::array{1}, {});
    const status loaded = says(words, "one") ? load_one(store, source, options) : try_load_npz(store, source, options);
    const status saved =
        says(words, "compressed") ? try_save_npz_compressed(store, arguments[2]) : try_save_npz(store, arguments[2]);
    std::printf("%s%s", loaded.message().c_str(), saved.message().c_str());
    return loaded && saved ? 0 : 1;
}
