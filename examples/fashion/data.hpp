#pragma once

#include <filesystem>

#include "../idx.hpp"

namespace fashion {

inline constexpr std::size_t image_size = 784;

struct data_set {
    std::vector<std::uint8_t> pixels;
    std::vector<std::uint8_t> labels;
};

/// Reads the part "train" or "t10k" from a folder that has MNIST's file names, with or without ".gz".
inline data_set read_part(const std::filesystem::path& folder, const std::string& part) {
    const auto path_of = [&](const char* kind) {
        const std::string plain = folder / (part + kind);
        return std::filesystem::exists(plain) ? plain : plain + ".gz";
    };
    const std::string images_path = path_of("-images-idx3-ubyte");
    const std::string labels_path = path_of("-labels-idx1-ubyte");
    idx::images images = idx::read_images(images_path);
    data_set all{std::move(images.pixels), idx::read_labels(labels_path)};
    if (images.rows * images.columns != image_size || images.count == 0)
        throw std::runtime_error(images_path + ": has " + std::to_string(images.count) + " images of " +
                                 std::to_string(images.rows) + " x " + std::to_string(images.columns) +
                                 ", but needs some of 28 x 28");
    if (all.labels.size() != images.count)
        throw std::runtime_error(labels_path + ": has " + std::to_string(all.labels.size()) + " labels for " +
                                 std::to_string(images.count) + " images");
    if (const int highest = std::ranges::max(all.labels); highest > 9)
        throw std::runtime_error(labels_path + ": has the label " + std::to_string(highest) +
                                 ", but the classes are 0 to 9");
    return all;
}

}  // namespace fashion
