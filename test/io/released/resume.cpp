// Wrote mended.safetensors, as write.cpp did the other files: the release's steps after its checkpoint, with the right
// gradient of a batch norm. The release sets that to 0 wherever dropout has. So `visit_declared` in its
// derive/reverse.hpp was changed to leave out `unless_zero` for a mark.

#include <weft/io.hpp>

#include "model.hpp"

int main() {
    weft::weights store;
    weft::load_safetensors(store, "checkpoint.safetensors");
    store.set("losses", released::take_steps(store), {released::steps});
    weft::save_safetensors(store, "mended.safetensors");
}
