#pragma once

// Visitors, passes and back ends, on top of the language.

#include <weft/weft.hpp>

#include <weft/exec/extensions.hpp>
#include <weft/ir/translate.hpp>
