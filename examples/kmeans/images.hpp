#pragma once

#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

namespace kmeans {

/// Grey images of one size, row after row.
struct images {
    std::size_t count = 0;
    std::size_t rows = 0;
    std::size_t columns = 0;
    std::vector<std::uint8_t> pixels;

    /// The pixels over 255.
    [[nodiscard]] std::vector<float> brightness() const {
        std::vector<float> values(pixels.size());
        std::ranges::transform(pixels, values.begin(), [](float pixel) { return pixel / 255; });
        return values;
    }
};

/// A file that may or may not be gzipped.
class input_file {
public:
    explicit input_file(const std::string& path) : path_(path), file_(gzopen(path.c_str(), "rb"), gzclose) {
        if (!file_) fail(std::string("cannot be opened: ") + std::strerror(errno));
    }

    [[noreturn]] void fail(const std::string& cause) const { throw std::runtime_error(path_ + ": " + cause); }

    /// Returns how many bytes there were.
    std::size_t read(void* to, std::size_t bytes) {
        const std::size_t got = gzfread(to, 1, bytes, file_.get());
        int code = Z_OK;
        gzerror(file_.get(), &code);
        if (code == Z_ERRNO) fail(std::string("cannot be read: ") + std::strerror(errno));
        if (code == Z_BUF_ERROR) fail("is truncated: its gzip stream ends early");
        if (code != Z_OK) fail("is damaged: its gzip stream is corrupt");
        return got;
    }

private:
    std::string path_;
    std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
};

inline constexpr std::size_t most_pixels = std::size_t{1} << 30;

/// Reads an IDX file of unsigned bytes with three axes, or with two, which makes each image one row.
inline images read_idx(const std::string& path) {
    input_file file(path);
    std::array<std::uint8_t, 4> word{};
    const std::size_t got = file.read(word.data(), word.size());
    if (got == 0) file.fail("is empty");
    if (word[0] != 0 || word[1] != 0) file.fail("is not an IDX file: it does not start with two zero bytes");
    if (got < word.size()) file.fail("is truncated: it ends inside its header");
    if (word[2] != 8)
        file.fail("is not an IDX file of unsigned bytes: its type code is " + std::to_string(word[2]) + ", not 8");
    const int axes = word[3];
    if (axes != 2 && axes != 3)
        file.fail("holds no images: its rank is " + std::to_string(axes) + ", not 3" +
                  (axes == 1 ? ". Is it the file of labels?" : ""));

    const auto extent = [&] {
        if (file.read(word.data(), word.size()) < word.size()) file.fail("is truncated: it ends inside its header");
        return std::size_t{word[0]} << 24U | std::size_t{word[1]} << 16U | std::size_t{word[2]} << 8U | word[3];
    };
    images all{extent(), axes == 3 ? extent() : 1, extent(), {}};
    const std::string sizes =
        std::to_string(all.count) + " images of " + std::to_string(all.rows) + " x " + std::to_string(all.columns);
    if (all.rows * all.columns == 0) file.fail("has no pixels: its header gives " + sizes);
    if (all.count > most_pixels / (all.rows * all.columns))
        file.fail("is too large or damaged: its header gives " + sizes + ", and the limit is 2^30 pixels");

    // Memory grows with what the file really holds, whatever its header claims.
    const std::size_t total = all.count * all.rows * all.columns;
    while (all.pixels.size() < total) {
        const std::size_t before = all.pixels.size();
        all.pixels.resize(std::min(total, 2 * before + 65536));
        const std::size_t after = before + file.read(&all.pixels[before], all.pixels.size() - before);
        if (after < all.pixels.size())
            file.fail("is truncated: " + sizes + " need " + std::to_string(total) + " bytes, and it has " +
                      std::to_string(after));
    }
    if (file.read(word.data(), 1) != 0) file.fail("has data beyond the " + sizes + " that its header gives");
    return all;
}

/// Noisy pictures of a bright bar in one of ten places.
inline images generate(std::size_t count) {
    constexpr std::size_t side = 28;
    images all{count, side, side, std::vector<std::uint8_t>(count * side * side)};
    std::mt19937 random(1);
    for (std::size_t i = 0; i < all.pixels.size(); ++i) {
        const std::size_t kind = i / (side * side) % 10;
        const std::size_t position = kind < 5 ? i % side : i / side % side;
        all.pixels[i] = static_cast<std::uint8_t>(random() % 96 + (position / 6 == kind % 5 ? 160 : 0));
    }
    return all;
}

}  // namespace kmeans
