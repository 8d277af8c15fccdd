#include <array>
#include <harness/files.hpp>
#include <weft/npz.hpp>

// npz.py has the checks against NumPy, and the hostile archives.

using namespace weft;
using namespace harness;

TEST_CASE_FIXTURE(scratch_folder, "a store is saved, and loads whole or by one name") {
    const std::filesystem::path file = path / "fields.npz";
    const std::vector<double> u{0.1, 2, 3, 4, 5, 6};
    weights store;
    store.set("u", u, {2, 3});
    save_npz(store, file);  // or save_npz_compressed

    load_npz(store, file);                                // every array
    npy_array<double> one = load_npz<double>(file, "u");  // or try_load_npz(one, file, "u")

    CHECK((listed(one) == u && one.extents()[1] == 3));
    save_npz_compressed(store, file);
    weights rounded;
    load_npz(rounded, file, {.narrow_to_float = true});
    CHECK(rounded.get<float>("u")[0] == 0.1F);
    CHECK_THROWS_AS(load_npz<float>(file, "u"), file_error);
    CHECK_THROWS_AS(load_npz(store, path), file_error);
    CHECK_THROWS_AS(save_npz(store, path), file_error);
}

TEST_CASE_FIXTURE(scratch_folder, "bfloat16 comes back into a tensor of that type, and an arena takes an archive") {
    weights store;
    store.set("b", std::array{bfloat16(1.5)}, {1});
    save_npz(store, path / "b.npz");
    store.set("b", std::array{bfloat16(0)}, {1});
    load_npz(store, path / "b.npz");
    CHECK(static_cast<float>(store.get<bfloat16>("b")[0]) == 1.5F);

    std::array<std::byte, 4096> memory{};
    weights narrow, arena(memory);
    check_refused(try_load_npz(arena, path / "b.npz"), "loads only as bfloat16");
    narrow.set("h", std::vector<float16>(1500, 2), {1500});  // it has room as float16, but not as float
    save_npz_compressed(narrow, path / "h.npz");
    load_npz(arena, path / "h.npz");
    CHECK(static_cast<float>(arena.get<float16>("h")[1499]) == 2);
}

TEST_CASE_FIXTURE(scratch_folder, "a damaged archive is refused, or gives the same elements") {
    const std::vector<std::int32_t> w{1, 2, 3, 4};
    weights store;
    store.set("w", w, {2, 2});
    for (const auto save : {save_npz, save_npz_compressed}) {
        save(store, path / "w.npz");
        damage(read_file(path / "w.npz"), [&](std::span<const std::byte> bytes) {
            npy_array<std::int32_t> array;
            const bool loaded = try_load_npz(array, bytes, "w").ok();
            CHECK(listed(array) == (loaded ? w : std::vector<std::int32_t>()));
            return loaded;
        });
    }
}
