#pragma once

// Fourier transforms. They need <fftw3.h>, and FFTW or another library with its interface to link.

#include <weft/weft.hpp>

WEFT_BEGIN_HEADER

#include <weft/kernels/fft/frequencies.hpp>
#include <weft/kernels/fft/transforms.hpp>

WEFT_END_HEADER
