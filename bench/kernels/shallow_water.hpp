#pragma once

// The parts of a finite-volume scheme for shallow water that swe2d and adjoint share.

#include "kernel.hpp"

namespace kernels {

inline constexpr double gravity = 9.81;

constexpr auto minmod(auto a, auto b) { return where(a * b > 0, where(abs(a) < abs(b), a, b), 0); }

inline double minmod(double a, double b) {
    const double smaller = std::abs(a) < std::abs(b) ? a : b;
    return a * b > 0 ? smaller : 0;
}

/// A quantity on the two sides of a face.
struct face_values {
    double left;
    double right;
};

/// The MUSCL reconstruction at the face between the cells `b` and `c`.
inline face_values reconstruct(double a, double b, double c, double d) {
    return {.left = b + 0.5 * minmod(b - a, c - b), .right = c - 0.5 * minmod(c - b, d - c)};
}

/// Rusanov's flux through a face, from the depth and the momentum across the face.
struct rusanov {
    face_values depth;
    face_values momentum;
    face_values velocity{.left = momentum.left / depth.left, .right = momentum.right / depth.right};
    face_values celerity{.left = std::sqrt(gravity * depth.left), .right = std::sqrt(gravity * depth.right)};
    face_values speed{.left = std::abs(velocity.left) + celerity.left,
                      .right = std::abs(velocity.right) + celerity.right};
    double fastest = speed.left < speed.right ? speed.right : speed.left;

    double of_depth() const { return 0.5 * (momentum.left + momentum.right - fastest * (depth.right - depth.left)); }

    double of_momentum() const {
        return 0.5 * (momentum.left * velocity.left + 0.5 * gravity * depth.left * depth.left +
                      momentum.right * velocity.right + 0.5 * gravity * depth.right * depth.right -
                      fastest * (momentum.right - momentum.left));
    }

    double of_carried(face_values amount) const {
        return 0.5 *
               (amount.left * velocity.left + amount.right * velocity.right - fastest * (amount.right - amount.left));
    }
};

}  // namespace kernels
