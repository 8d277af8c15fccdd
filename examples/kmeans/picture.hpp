#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "../png.hpp"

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
    save_png(path, pixels, static_cast<int>(count * columns), 1);
}

}  // namespace kmeans
