// Wrote the two files of this folder, with the headers of the release at commit b8cb231 and g++ 12 on x86-64:
//
//     g++ -std=c++20 -O0 -march=native -I RELEASE/include write.cpp && ./a.out
//
// Never write them again with a later release. Add new files beside them.

#include <weft/io.hpp>

#include "model.hpp"

int main() {
    weft::weights store;
    weft::program<released::train>::initialize(store, 7);
    released::take_steps(store);
    weft::save_safetensors(store, "checkpoint.safetensors", {{"step", "3"}});
    store.set("losses", released::take_steps(store), {released::steps});
    weft::save_safetensors(store, "resumed.safetensors");
}
