#pragma once

#include <span>

/// Makes `steps` Lax-Friedrichs steps of the Euler equations on a periodic line.
void advance(int steps, std::span<double> rho, std::span<double> momentum, std::span<double> energy);
