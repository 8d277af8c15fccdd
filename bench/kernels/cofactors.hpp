#pragma once

// Matrices of 3 x 3, of numbers or of tensors, whose entries `entry(row, column)` gives.

namespace kernels {

constexpr auto cofactor(auto entry, int row, int column) {
    const auto cyclic = [&](int down, int right) { return entry((row + down) % 3, (column + right) % 3); };
    return cyclic(1, 1) * cyclic(2, 2) - cyclic(1, 2) * cyclic(2, 1);
}

constexpr auto determinant(auto entry) {
    return entry(0, 0) * cofactor(entry, 0, 0) + entry(0, 1) * cofactor(entry, 0, 1) +
           entry(0, 2) * cofactor(entry, 0, 2);
}

}  // namespace kernels
