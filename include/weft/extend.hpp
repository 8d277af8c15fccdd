#pragma once

// Visitors, passes and back ends, on top of the language.

#include <weft/weft.hpp>

WEFT_BEGIN_HEADER

#include <weft/exec/extensions.hpp>
#include <weft/ir/translate.hpp>

WEFT_END_HEADER
