#include <harness/instances.hpp>

WEFT_TEST_INSTANCES(template)
