#include <algorithm>
#include <filesystem>
#include <harness/files.hpp>
#include <weft/io.hpp>

#include "released/model.hpp"

// What `initialize` adds to a loaded store, and the promise that a release's checkpoints open in every later one.
// released/write.cpp and resume.cpp tell how those were made.

using namespace weft;
using namespace harness;

namespace {

std::filesystem::path released_file(const char* name) {
    return std::filesystem::path(__FILE__).replace_filename("released") / name;
}

void check_resumes(weights& store) {
    weights wanted;
    load_safetensors(wanted, released_file("mended.safetensors"));
    store.set("losses", released::take_steps(store), {released::steps});
    CHECK(store.size() == wanted.size());
    for (const stored_tensor& each : wanted) {
        const std::string name(each.name());
        CAPTURE(name);
        if (!each.holds<float>()) {
            CHECK(std::ranges::equal(store.get<std::int64_t>(name), wanted.get<std::int64_t>(name)));
            continue;
        }
        const std::span got = store.get<float>(name);
        for (std::size_t i = 0; i < got.size(); ++i)
            CHECK(got[i] == doctest::Approx(wanted.get<float>(name)[i]).epsilon(1e-4).scale(1e-3));
    }
}

using trainer = program<released::train>;

/// A file of the released checkpoint without its optimiser's and random state, and without the names that start with
/// `dropped`. Each name gets `prefix`.
std::vector<std::byte> model_file(const std::string& prefix, std::string_view dropped = "none") {
    weights whole;
    load_safetensors(whole, released_file("checkpoint.safetensors"));
    weights part;
    for (const stored_tensor& each : whole) {
        const std::string name(each.name());
        if (!each.holds<float>() || name.starts_with("optimizer.") || name.starts_with(dropped)) continue;
        const std::span extents = each.extents();
        if (extents.size() == 1) part.set(prefix + name, whole.get<float>(name), {extents[0]});
        else part.set(prefix + name, whole.get<float>(name), {extents[0], extents[1]});
    }
    std::vector<std::byte> file;
    save_safetensors(part, file);
    return file;
}

weights loaded(const std::vector<std::byte>& file) {
    weights store;
    load_safetensors(store, file);
    return store;
}

constexpr void frozen(params p, out<float> y) {
    y = p.state<float>("scale", init::constant(2)) * p.state<float>("projection", init::normal(0, 1));
}

}  // namespace

TEST_CASE("a released checkpoint that is loaded before initialize takes the release's next steps") {
    weights store;
    CHECK(load_safetensors(store, released_file("checkpoint.safetensors")).at("step") == "3");
    program<released::train>::initialize(store, 1);
    check_resumes(store);
}

TEST_CASE("a released checkpoint that is loaded after initialize takes the release's next steps") {
    weights store;
    program<released::train>::initialize(store, 1);
    load_safetensors(store, released_file("checkpoint.safetensors"));
    check_resumes(store);
}

TEST_CASE("the release's files load whole, and are saved again with the same bytes") {
    for (const char* name : {"checkpoint.safetensors", "resumed.safetensors"}) {
        weights store;
        const file_metadata notes = load_safetensors(store, released_file(name));
        std::vector<std::byte> again;
        save_safetensors(store, again, notes);
        CHECK(std::ranges::equal(again, bytes_of(read_file(released_file(name)))));
    }
}

TEST_CASE("initialize adds the optimiser's state, counters and random state to a loaded model") {
    weights store = loaded(model_file(""));
    const std::vector before = listed(store.get<float>("fc.weight"));
    trainer::initialize(store);
    CHECK(listed(store.get<float>("fc.weight")) == before);
    for (const char* name : {"optimizer.fc.weight.exp_avg", "norm.num_batches_tracked", "random.key"})
        CHECK(store.find(name) != nullptr);
}

TEST_CASE("a weight that the file lacks is named with the file's unused names, and nothing changes") {
    weights store = loaded(model_file("module."));
    store.set("own", std::array{1.0f}, {1});
    const status outcome = trainer::try_initialize(store);
    check_refused(outcome, R"(lacks "fc.weight", "norm.weight")");
    check_refused(outcome, R"(unused names are "module.fc.weight", "module.norm.weight")");
    CHECK(outcome.message().find("own") == std::string::npos);
    CHECK(store.size() == 8);

    store = loaded(model_file("", "head.bias"));
    check_refused(trainer::try_initialize(store), R"(lacks "head.bias": )");
    check_refused(trainer::try_initialize(store), "has no unused names");
}

TEST_CASE("long names leave room for both lists") {
    weights store = loaded(model_file(std::string(100, 'm') + '.'));
    const status outcome = trainer::try_initialize(store);
    check_refused(outcome, R"(lacks "fc.weight")");
    CHECK(outcome.message().ends_with("m.fc.weight\" and 6 more"));
}

TEST_CASE("running statistics and frozen random numbers are not made up either") {
    weights store = loaded(model_file("", "norm.running_var"));
    check_refused(trainer::try_initialize(store), R"(lacks "norm.running_var": )");
    check_refused(program<frozen>::try_initialize(store), R"(lacks "projection": )");
}

TEST_CASE("a store remembers its file through copies, moves and in an arena") {
    const std::vector file = model_file("module.");
    std::byte arena[4096];
    weights in_arena(arena);
    load_safetensors(in_arena, file);
    weights copy = in_arena;
    check_refused(trainer::try_initialize(copy), "module.fc.weight");
    weights moved = std::move(in_arena);
    check_refused(trainer::try_initialize(moved), "module.fc.weight");
    copy = weights();
    CHECK(trainer::try_initialize(copy).ok());
}

TEST_CASE("a .npy file and a file without tensors fill a store too, and a failed load does not") {
    const scratch_folder folder;
    save_npy(1.0f, folder / "a.npy");
    weights store;
    load_npy(store, "fc.wieght", folder / "a.npy");
    check_refused(trainer::try_initialize(store), R"(unused names are "fc.wieght")");

    store = loaded(model_file("", ""));
    check_refused(trainer::try_initialize(store), R"(lacks "fc.weight")");

    store = weights();
    CHECK_FALSE(try_load_safetensors(store, folder / "a.npy").ok());
    CHECK(trainer::try_initialize(store).ok());
}

TEST_CASE("new_weights lets initialize add the weights under whole prefixes, and no others") {
    weights store = loaded(model_file("", "head."));
    check_refused(trainer::try_initialize(store, 5, new_weights("hea", "head.weight")), R"(lacks "head.bias": )");
    CHECK(store.size() == 5);
    trainer::initialize(store, 5, new_weights("head", "fc"));
    weights unloaded;
    trainer::initialize(unloaded, 5);
    CHECK(listed(store.get<float>("head.weight")) == listed(unloaded.get<float>("head.weight")));
    CHECK(listed(store.get<float>("fc.weight")) != listed(unloaded.get<float>("fc.weight")));

    store = loaded(model_file("module."));
    CHECK(trainer::try_initialize(store, 5, std::vector<std::string_view>{""}).ok());
}
