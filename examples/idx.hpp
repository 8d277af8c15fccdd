#pragma once

#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace idx {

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

/// A file of unsigned bytes in the format of MNIST.
class reader : public input_file {
public:
    explicit reader(const std::string& path) : input_file(path) {
        const std::size_t got = read(word_.data(), word_.size());
        if (got == 0) fail("is empty");
        if (word_[0] != 0 || word_[1] != 0) fail("is not an IDX file: it does not start with two zero bytes");
        if (got < word_.size()) fail("is truncated: it ends inside its header");
        if (word_[2] != 8)
            fail("is not an IDX file of unsigned bytes: its type code is " + std::to_string(word_[2]) + ", not 8");
        rank = word_[3];
    }

    int rank;

    std::size_t next_extent() {
        if (read(word_.data(), word_.size()) < word_.size()) fail("is truncated: it ends inside its header");
        return std::size_t{word_[0]} << 24U | std::size_t{word_[1]} << 16U | std::size_t{word_[2]} << 8U | word_[3];
    }

    /// Memory grows with what the file really holds, whatever its header claims.
    std::vector<std::uint8_t> elements(std::size_t total, const std::string& sizes) {
        std::vector<std::uint8_t> all;
        while (all.size() < total) {
            const std::size_t before = all.size();
            all.resize(std::min(total, 2 * before + 65536));
            const std::size_t after = before + read(&all[before], all.size() - before);
            if (after < all.size())
                fail("is truncated: " + sizes + " need " + std::to_string(total) + " bytes, and it has " +
                     std::to_string(after));
        }
        if (read(word_.data(), 1) != 0) fail("has data beyond the " + sizes + " that its header gives");
        return all;
    }

private:
    std::array<std::uint8_t, 4> word_{};
};

inline constexpr std::size_t most_elements = std::size_t{1} << 30;

/// Reads a file with three axes, or with two, which makes each image one row.
inline images read_images(const std::string& path) {
    reader file(path);
    if (file.rank != 2 && file.rank != 3)
        file.fail("holds no images: its rank is " + std::to_string(file.rank) + ", not 3" +
                  (file.rank == 1 ? ". Is it the file of labels?" : ""));
    images all{file.next_extent(), file.rank == 3 ? file.next_extent() : 1, file.next_extent(), {}};
    const std::string sizes =
        std::to_string(all.count) + " images of " + std::to_string(all.rows) + " x " + std::to_string(all.columns);
    if (all.rows * all.columns == 0) file.fail("has no pixels: its header gives " + sizes);
    if (all.count > most_elements / (all.rows * all.columns))
        file.fail("is too large or damaged: its header gives " + sizes + ", and the limit is 2^30 pixels");
    all.pixels = file.elements(all.count * all.rows * all.columns, sizes);
    return all;
}

inline std::vector<std::uint8_t> read_labels(const std::string& path) {
    reader file(path);
    if (file.rank != 1) file.fail("holds no labels: its rank is " + std::to_string(file.rank) + ", not 1");
    const std::size_t count = file.next_extent();
    if (count > most_elements) file.fail("is too large or damaged: the limit is 2^30 labels");
    return file.elements(count, std::to_string(count) + " labels");
}

}  // namespace idx
