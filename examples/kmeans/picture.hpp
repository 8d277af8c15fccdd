#pragma once

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_WRITE_NO_STDIO
#include <stb_image_write.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace kmeans {

/// Saves images of `rows` by `columns` values from 0 to 1, side by side, as a grey PNG.
inline void save_picture(const std::string& path, std::span<const float> values, std::size_t rows,
                         std::size_t columns) {
    const std::size_t count = values.size() / (rows * columns);
    std::vector<std::uint8_t> pixels;
    for (std::size_t row = 0; row < rows; ++row)
        for (std::size_t image = 0; image < count; ++image)
            for (const float value : values.subspan((image * rows + row) * columns, columns))
                pixels.push_back(static_cast<std::uint8_t>(std::lround(std::clamp(value, 0.0F, 1.0F) * 255)));

    // stb's own way to a file does not report a failed write.
    std::ofstream file(path, std::ios::binary);
    const auto write = [](void* to, void* bytes, int size) {
        static_cast<std::ofstream*>(to)->write(static_cast<const char*>(bytes), size);
    };
    const auto width = static_cast<int>(count * columns);
    if (stbi_write_png_to_func(write, &file, width, static_cast<int>(rows), 1, pixels.data(), width) == 0 ||
        !file.flush())
        throw std::runtime_error(path + ": cannot be written");
}

}  // namespace kmeans
