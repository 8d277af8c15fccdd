#pragma once

// Layers, losses and optimisers, with PyTorch's conventions.

#include <weft/weft.hpp>

WEFT_BEGIN_HEADER

#include <weft/nn/activations.hpp>
#include <weft/nn/attention.hpp>
#include <weft/nn/convolution_layers.hpp>
#include <weft/nn/linear.hpp>
#include <weft/nn/losses.hpp>
#include <weft/nn/normalization.hpp>
#include <weft/nn/optimizers.hpp>
#include <weft/nn/pooling.hpp>
#include <weft/nn/random.hpp>
#include <weft/nn/recurrent.hpp>

WEFT_END_HEADER
