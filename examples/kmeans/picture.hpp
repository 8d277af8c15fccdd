#pragma once

#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <span>
#include <stdexcept>
#include <string>

namespace kmeans {

inline std::string big_endian(std::size_t number) {
    return {static_cast<char>(number >> 24U), static_cast<char>(number >> 16U), static_cast<char>(number >> 8U),
            static_cast<char>(number)};
}

inline std::string png_chunk(const std::string& kind, const std::string& data) {
    const std::string body = kind + data;
    return big_endian(data.size()) + body +
           big_endian(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

/// Saves images of `rows` by `columns` values from 0 to 1, side by side, as a grey PNG.
inline void save_picture(const std::string& path, std::span<const float> values, std::size_t rows,
                         std::size_t columns) {
    const std::size_t count = values.size() / (rows * columns);
    std::string lines;
    for (std::size_t row = 0; row < rows; ++row) {
        lines += '\0';  // no filter
        for (std::size_t image = 0; image < count; ++image)
            for (const float value : values.subspan((image * rows + row) * columns, columns))
                lines += static_cast<char>(std::lround(std::clamp(value, 0.0F, 1.0F) * 255));
    }
    uLongf size = compressBound(lines.size());
    std::string packed(size, '\0');
    const int outcome = compress(reinterpret_cast<Bytef*>(packed.data()), &size,
                                 reinterpret_cast<const Bytef*>(lines.data()), lines.size());
    std::ofstream file(path, std::ios::binary);
    file << "\x89PNG\r\n\x1a\n"
         << png_chunk("IHDR", big_endian(count * columns) + big_endian(rows) + std::string{8, 0, 0, 0, 0})
         << png_chunk("IDAT", packed.substr(0, size)) << png_chunk("IEND", "");
    if (outcome != Z_OK || !file.flush()) throw std::runtime_error(path + ": cannot be written");
}

}  // namespace kmeans
