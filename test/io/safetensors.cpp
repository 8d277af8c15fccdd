#include <array>
#include <bit>
#include <cmath>
#include <harness/files.hpp>
#include <weft/io.hpp>

// Built twice, once with -fno-exceptions and -fno-rtti.

using namespace weft;
using namespace harness;
using namespace std::string_literals;

namespace {

using floats = std::vector<float>;

std::string file_of(const std::string& header, const std::string& payload = "") {
    return packed<std::uint64_t>({header.size()}) + header + payload;
}

std::string entry(const std::string& name, const std::string& type, const std::string& shape, int begin, int end) {
    return '"' + name + R"(":{"dtype":")" + type + R"(","shape":[)" + shape + R"(],"data_offsets":[)" +
           std::to_string(begin) + ',' + std::to_string(end) + "]}";
}

std::string single(const std::string& type, const std::string& shape, const std::string& payload) {
    return file_of('{' + entry("w", type, shape, 0, static_cast<int>(payload.size())) + '}', payload);
}

std::string saved(const weights& store, const file_metadata& metadata = {}) {
    std::vector<std::byte> bytes(3);
    save_safetensors(store, bytes, metadata);
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

weights loaded(const std::string& file, weights store = {}) {
    CHECK(try_load_safetensors(store, bytes_of(file)).message() == "");
    return store;
}

template <class T>
weights zeros(std::size_t count) {
    weights store;
    return store.set("w", std::vector<T>(count), {count}), store;
}

void check_load_refused(const std::string& file, const std::string& words, weights store = {}) {
    const std::string before = saved(store);
    check_refused(try_load_safetensors(store, bytes_of(file)), words);
    CHECK(saved(store) == before);
}

// Every later release must open this file.
const std::string version_1 =
    "\xc0\0\0\0\0\0\0\0"
    R"({"__metadata__":{"format":"pt","step":"7","weft.format":"1"},)"
    R"("w":{"dtype":"F32","shape":[1,2],"data_offsets":[8,16]},)"
    R"("random.count":{"dtype":"I64","shape":[],"data_offsets":[0,8]}}            )"
    "\x09\0\0\0\0\0\0\0\0\0\x80\x3f\0\0\x20\xc0"s;

/// A folder with "a" and "b" in one shard and "c" in another, and a store whose "a" is 0.
struct sharded {
    scratch_folder folder;
    std::filesystem::path index = folder / "model.safetensors.index.json";
    weights store;

    sharded() {
        weights first;
        first.set("a", floats{1}, {1});
        first.set("b", floats{2}, {1});
        save_safetensors(first, folder / "1.safetensors", {{"step", "7"}, {"shard", "1"}});
        weights second;
        second.set("c", floats{3}, {1});
        save_safetensors(second, folder / "2.safetensors", {{"step", "7"}, {"shard", "2"}});
        store.set("a", floats{0}, {1});
    }

    static std::string listing(const std::string& last = R"("c": "2.safetensors")") {
        return "{\n  \"metadata\": {\"total_size\": 12},\n  \"weight_map\": {\n    \"a\": \"1.safetensors\",\n"
               "    \"b\": \"1.safetensors\",\n    " +
               last + "\n  }\n}\n";
    }

    void check_loads(const std::filesystem::path& path) const {
        weights filled = store;
        CHECK(try_load_safetensors(filled, path).message() == "");
        CHECK(floats{filled.get<float>("a")[0], filled.get<float>("b")[0], filled.get<float>("c")[0]} ==
              floats{1, 2, 3});
    }

    void check_fails(const std::string& text, const std::string& words) {
        write_file(index, text);
        const std::string before = saved(store);
        check_refused(try_load_safetensors(store, index), words);
        CHECK(saved(store) == before);
    }
};

}  // namespace

TEST_CASE("a file of version 1 opens") {
    const weights store = loaded(version_1);
    CHECK(listed(store.get<float>("w")) == floats{1, -2.5f});
    CHECK(store.get<std::int64_t>("random.count")[0] == 9);
    CHECK(load_safetensors_metadata(bytes_of(version_1)).at("step") == "7");
}

TEST_CASE("a store comes back from a file with its order, its names and its metadata") {
    const scratch_folder folder;
    const std::string awkward = "\"\\\n\0\u00e9\U0001F600"s;
    weights store, again;
    store.set("z", std::array{true, false, true}, {3});
    store.set(awkward, std::array{1.5f, -0.0f}, {1, 1, 2, 1, 1, 1});
    store.set("", std::vector<std::int32_t>{}, {4, 0});
    store.set("a", std::array{1e300}, {});
    save_safetensors(store, folder / "a", {{awkward, awkward}, {"weft.format", "9"}});
    const file_metadata metadata = load_safetensors(again, folder / "a");
    CHECK(metadata == file_metadata{{awkward, awkward}, {"format", "pt"}, {"weft.format", "1"}});
    CHECK(saved(again, metadata) == read_file(folder / "a"));
    CHECK((*again.begin()).name() == "z");
    CHECK(listed(again.get<float>(awkward)) == floats{1.5f, 0});
    CHECK(read_file(folder / "a").find(packed({1e300})) % 8 == 0);
    CHECK(loaded(saved({})).size() == 0);
}

TEST_CASE("a load overwrites what the store has, in place, and adds the rest") {
    const scratch_folder folder;
    write_file(folder / "a", version_1);
    weights store;
    store.set("w", std::array{0.0, 0.0}, {1, 2});
    const std::span before = store.get<double>("w");
    const std::uint64_t version = detail::store_access::version(*store.find("w"));
    load_safetensors(store, folder / "a");
    CHECK(listed(before) == std::vector{1.0, -2.5});
    CHECK(detail::store_access::version(*store.find("w")) > version);
    CHECK(store.size() == 2);
}

TEST_CASE("a payload at an odd offset loads, and so do null metadata and unknown fields") {
    std::string header = R"({"__metadata__":null,"b":{"more":[{"shape":-1.5}],"data_offsets":[0,1],"shape":[],)"
                         R"("dtype":"BOOL"},)" +
                         entry("w", "F32", "1", 1, 5) + '}';
    for (int padding = 0; padding < 4; ++padding, header += ' ') {
        const weights store = loaded(file_of(header, '\7' + packed({2.5f})));
        CHECK(store.get<float>("w")[0] == 2.5f);
        CHECK(store.find("b")->bytes()[0] == std::byte{1});
    }
}

TEST_CASE("F64 loads into float only on request, and an overflow changes nothing") {
    const auto pair_of = [](double a, double w) {
        return file_of('{' + entry("a", "F64", "1", 0, 8) + ',' + entry("w", "F64", "1", 8, 16) + '}', packed({a, w}));
    };
    check_load_refused(pair_of(0.1, 0.2), "load it with {.narrow_to_float = true}", zeros<float>(1));
    weights store = zeros<float>(1), wide = zeros<double>(1);
    load_safetensors(store, bytes_of(pair_of(0.1, 0.2)), {.narrow_to_float = true});
    check_refused(try_load_safetensors(store, bytes_of(pair_of(5, 1e300)), {.narrow_to_float = true}),
                  "\"w\": element 0 has the value 1e+300, which overflows float");
    CHECK((store.get<float>("a")[0] == 0.1F && store.get<float>("w")[0] == 0.2F));
    load_safetensors(wide, bytes_of(pair_of(0.1, 1e300)), {.narrow_to_float = true});
    CHECK(wide.get<double>("w")[0] == 1e300);
}

TEST_CASE("another program's I16 widens in a new tensor, and a saved int16_t comes back as it was") {
    const std::string foreign = single("I16", "3", packed<std::int16_t>({-32768, 7, 32767}));
    CHECK(listed(loaded(foreign).get<std::int32_t>("w")) == std::vector{-32768, 7, 32767});
    weights store = loaded(foreign, zeros<std::int16_t>(3));
    store.set("byte", std::vector<std::uint8_t>{1}, {1});
    store.set("wide", std::vector{2.5}, {1});
    const std::string file = saved(store);
    CHECK(file.ends_with(packed({2.5}) + packed<std::int16_t>({-32768, 7, 32767}) + '\1'));
    CHECK(listed(loaded(file).get<std::int16_t>("w")) == std::vector<std::int16_t>{-32768, 7, 32767});
    CHECK(listed(loaded(saved(loaded(foreign, zeros<std::int16_t>(3))), zeros<std::int64_t>(3))
                     .get<std::int64_t>("w"))[0] == -32768);
    check_load_refused(single("U16", "1", "ab"), "does not widen", zeros<std::int16_t>(1));
}

TEST_CASE("every F16 and BF16 converts exactly") {
    std::string all;
    for (int pattern = 0; pattern < 65536; ++pattern) all += packed({static_cast<std::uint16_t>(pattern)});
    for (const auto& [type, digits] : {std::pair{"F16", 10}, std::pair{"BF16", 7}}) {
        const std::string file = single(type, "65536", all);
        const weights narrow = loaded(file), wide = loaded(file, zeros<double>(65536));
        const int top = 0x7fff >> digits;
        int wrong = 0;
        for (std::size_t i = 0; i < 65536; ++i) {
            const int exponent = static_cast<int>(i) >> digits & top, fraction = static_cast<int>(i) % (1 << digits);
            const double size = exponent == top ? (fraction == 0 ? HUGE_VAL : std::nan(""))
                                : exponent == 0 ? std::ldexp(fraction, 1 - top / 2 - digits)
                                                : std::ldexp(fraction + (1 << digits), exponent - top / 2 - digits);
            for (const double got : {double{narrow.get<float>("w")[i]}, wide.get<double>("w")[i]})
                wrong +=
                    std::signbit(got) != (i >= 32768) || (std::isnan(size) ? !std::isnan(got) : std::abs(got) != size);
        }
        CHECK(wrong == 0);
    }
    CHECK(std::bit_cast<std::uint32_t>(loaded(single("F16", "", "\x01\x7c")).get<float>("w")[0]) == 0x7f802000);
    CHECK(loaded(single("F32", "1", packed({0x1p-149f})), zeros<double>(1)).get<double>("w")[0] == 0x1p-149);
}

TEST_CASE("a tensor that does not fit the store is named, with both shapes") {
    const std::string eight(8, 'x');
    check_load_refused(file_of("{}"), "\"w\" is missing from the file, but float[2] in the store", zeros<float>(2));
    check_load_refused(version_1, "\"w\" is F32[1, 2] in the file, but float[2] in the store", zeros<float>(2));
    check_load_refused(single("F64", "1", eight), "F64[1] in the file, but float[1]", zeros<float>(1));
    check_load_refused(single("I32", "2", eight), "does not widen", zeros<double>(2));
    check_load_refused(single("U32", "2", eight), "does not widen", zeros<std::int32_t>(2));
    check_load_refused(single("I8", "8", eight), "does not widen", zeros<std::uint8_t>(8));
}

TEST_CASE("a tensor that the file lacks is named with the unused name that is most like it") {
    const std::string header = entry("module.v", "U8", "0", 0, 0) + ',' + entry("module.w", "U8", "0", 0, 0);
    check_load_refused(file_of('{' + header + '}'), R"(unused names are "module.w", "module.v")", zeros<float>(2));
}

TEST_CASE("an index loads all its shards, with the metadata that they agree on") {
    const sharded model;
    write_file(model.index, sharded::listing());
    model.check_loads(model.index);
    const file_metadata agreed{{"format", "pt"}, {"step", "7"}, {"weft.format", "1"}};
    weights store;
    CHECK(load_safetensors(store, model.index) == agreed);
    CHECK(load_safetensors_metadata(model.index) == agreed);
}

TEST_CASE("an index loads with a byte-order mark, in UTF-16, and with comments") {
    const sharded model;
    std::string little = "\xff\xfe";
    std::string big = "\xfe\xff";
    for (const char letter : sharded::listing()) {
        little += {letter, '\0'};
        big += {'\0', letter};
    }
    for (const std::string& text : {"\xef\xbb\xbf" + sharded::listing(), little, big,
                                    sharded::listing(R"("c": "./2.safetensors" // the head)")}) {
        write_file(model.index, text);
        model.check_loads(model.index);
    }
}

TEST_CASE("an index and its shards load as links in a snapshot of Hugging Face's cache") {
    const sharded model;
    write_file(model.folder / "blob0", sharded::listing());
    std::filesystem::rename(model.folder / "1.safetensors", model.folder / "blob1");
    std::filesystem::rename(model.folder / "2.safetensors", model.folder / "blob2");
    const std::filesystem::path snapshot = model.folder / "snapshot";
    std::filesystem::create_directory(snapshot);
    std::filesystem::create_symlink("../blob0", snapshot / "model.safetensors.index.json");
    std::filesystem::create_symlink("../blob1", snapshot / "1.safetensors");
    std::filesystem::create_symlink("../blob2", snapshot / "2.safetensors");
    model.check_loads(snapshot / "model.safetensors.index.json");
}

TEST_CASE("an index that is wrong, or has one bad shard, loads nothing") {
    sharded model;
    const std::string second = read_file(model.folder / "2.safetensors");
    write_file(model.folder / "cut", second.substr(0, second.size() - 1));
    write_file(model.folder / "copy", read_file(model.folder / "1.safetensors"));
    const std::string folder = model.folder.path;
    const std::pair<std::string, const char*> cases[] = {
        {R"("c": "absent")", "the shard \"absent\": cannot open it"},
        {R"("c": "cut")", "the shard \"cut\": \"c\" is F32[1], which takes 4 bytes, but the file is cut short"},
        {R"("c": "copy")", "\"a\" is also in \"1.safetensors\""},
        {R"("c": "1.safetensors")", "\"c\" is not in the shard \"1.safetensors\""},
        {R"("c": "model.safetensors.index.json")", "it is JSON"},
        {R"("c": ")" + folder + "/2.safetensors\"", "own folder"},
        {R"("c": "../)" + model.folder.path.filename().native() + "/2.safetensors\"", "own folder"},
        {R"("c": "2.safetensors\u0000")", "null character"},
        {R"("a": "2.safetensors")", "in \"1.safetensors\" and in \"2.safetensors\""},
        {R"("c": ["2.safetensors"])", "must map tensors to names of files"},
        {R"("c": {"d": "2.safetensors"})", "must map tensors to names of files"},
        {R"("c": )", "line 7"},
    };
    for (const auto& [last, words] : cases) model.check_fails(sharded::listing(last), words);
    model.check_fails(R"({"model_type": "gpt2"})", "no \"weight_map\"");
    model.check_fails("", "it is empty");
    model.store.set("c", floats{0, 0}, {2});
    model.check_fails(sharded::listing(), "float[2] in the store");
}

TEST_CASE("a safetensors file loads under a name that ends in .json") {
    const scratch_folder folder;
    write_file(folder / "a.index.json", version_1);
    CHECK(load_safetensors_metadata(folder / "a.index.json").at("step") == "7");
}

TEST_CASE("an arena that is too small keeps its tensors and its room") {
    alignas(64) std::byte arena[1024];
    weights store(arena);
    store.set("w", std::array{1.0f}, {1});
    const std::string start = '{' + entry("w", "F32", "1", 0, 4) + ',' + entry("fits", "U8", "500", 4, 504);
    const std::string payload = packed({2.0f}) + std::string(500, 'x');
    const std::string large = file_of(start + ',' + entry("more", "U8", "504", 504, 1008) + '}', payload + payload);
    check_refused(try_load_safetensors(store, bytes_of(large)), "\"more\": there is no memory for uint8_t[504]");
    CHECK((store.size() == 1 && store.get<float>("w")[0] == 1));
    CHECK(try_load_safetensors(store, bytes_of(file_of(start + '}', payload))).ok());
    CHECK((store.size() == 2 && store.get<float>("w")[0] == 2));
}

TEST_CASE("a file that shrinks during a load changes nothing") {
    const scratch_folder folder;
    weights store = zeros<float>(1);
    store.set("last", floats{0}, {1});
    const std::string before = saved(store);
    const std::string header =
        entry("w", "F32", "1", 0, 4) + ',' + entry("new", "F32", "1", 4, 8) + ',' + entry("last", "F32", "1", 8, 12);
    write_file(folder / "a", file_of('{' + header + '}', packed<float>({1, 2, 3})));
    const auto shrink_and_read = [&](const detail::io::input& file) {
        std::filesystem::resize_file(folder / "a", static_cast<std::uintmax_t>(file.size() - 1));
        return detail::io::read_safetensors(store, file, nullptr, {});
    };
    check_refused(detail::io::input::with("load", folder / "a", shrink_and_read), "\"last\": it shrank");
    CHECK(saved(store) == before);
}

TEST_CASE("a bad file is refused with its reason") {
    const std::string first = '{' + entry("a", "U8", "2", 0, 2) + ',';
    const std::pair<std::string, const char*> cases[] = {
        {"", "it is empty"},
        {"version https://git-lfs.github.com/spec/v1", "Git LFS pointer"},
        {std::string(9, '\xff'), "claims 18446744073709551615 bytes, but only 1 follow"},
        {file_of("{}" + std::string(32 << 20, ' ')), "over 32 MiB"},
        {file_of("{}" + std::string(2'000'001, '\n')), "line breaks"},
        {file_of("[]"), "not a JSON object"},
        {file_of("{} x"), "not valid JSON"},
        {file_of("{\"\xff\":{}}"), "not valid JSON"},
        {file_of(R"({"w":3})"), "\"w\" has a malformed entry"},
        {file_of(R"({"w":{"dtype":"U8"}})"), "\"w\" lacks"},
        {file_of(R"({"w":{"shape":[],"shape":[]}})"), "\"w\" has shape twice"},
        {file_of(R"({"w":{"data_offsets":[0]}})"), "malformed data_offsets"},
        {file_of(R"({"w":{"data_offsets":[0,1,2]}})"), "malformed data_offsets"},
        {file_of(R"({"w":{"data_offsets":[1,0]}})"), "malformed data_offsets"},
        {file_of(R"({"w":{"data_offsets":[0,18446744073709551615]}})"), "malformed data_offsets"},
        {file_of(R"({"w":{"more":)" + std::string(1'000'000, '[')), "nested over 16 deep"},
        {file_of(R"({"__metadata__":{"step":7}})"), "not a map of strings"},
        {file_of(R"({"__metadata__":{"a":"","a":""}})"), "\"a\" appears twice"},
        {file_of(R"({"__metadata__":{},"__metadata__":{}})"), "appears twice"},
        {file_of(R"({"__metadata__":{"weft.format":"2"},"w":0})"), "\"2\", but this release reads only 1"},
        {single("F32", "2,2", "four"), "\"w\" is F32[2, 2], which takes 16 bytes, but its range has 4"},
        {version_1.substr(0, version_1.size() - 3), "\"w\" is F32[1, 2], which takes 8 bytes, but the file is cut"},
        {version_1 + "\r\n", "last 2 bytes belong to no tensor"},
        {single("F32", "4294967296,4294967296", ""), "overflows"},
        {single("U8", "-1", ""), "malformed shape"},
        {single("U8", "1.0", "x"), "malformed shape"},
        {single("U8", "[1]", "x"), "malformed shape"},
        {single("U8", "1,1,1,1,1,1,1", "x"), "\"w\" has over 6 axes"},
        {single("F8_E4M3", "1", "x"), "\"w\" has the type \"F8_E4M3\""},
        {file_of(first + entry("a", "U8", "1", 2, 3) + '}', "xyz"), "\"a\" appears twice"},
        {file_of(first + entry("b", "U8", "2", 1, 3) + '}', "xyz"), "\"b\" overlaps \"a\""},
        {file_of(first + entry("b", "U8", "1", 3, 4) + '}', "wxyz"), "before \"b\" belong to no tensor"},
    };
    for (const auto& [file, words] : cases) check_load_refused(file, words);

    std::string many = "{";
    for (int i = 0; i <= 100'000; ++i) many += entry(std::to_string(i), "U8", "0", 0, 0) + ',';
    check_load_refused(file_of(many), "over 100000 tensors");
}

TEST_CASE("a damaged file that is refused leaves the store as it was") {
    weights original;
    original.set("w", std::array{3.0, 4.0}, {1, 2});
    const std::string before = saved(original);
    damage(version_1, [&](const path_or_bytes& source) {
        weights store = original;
        const bool accepted = try_load_safetensors(store, source).ok();
        CHECK(accepted != (saved(store) == before));
        return accepted;
    });
}

TEST_CASE("what could not be loaded is not saved") {
    const scratch_folder folder;
    for (const auto& [name, words] : {std::pair{"__metadata__", "cannot be named"}, std::pair{"a\xc3", "UTF-8"}}) {
        weights store;
        store.set(name, floats{1}, {1});
        check_refused(try_save_safetensors(store, folder / "a"), words);
    }
    check_refused(try_save_safetensors({}, folder / "a", {{"key", "\xff"}}), "\"key\" is not valid UTF-8");
    CHECK(folder.entries() == 0);
}

#if defined(__cpp_exceptions)
TEST_CASE("the plain forms throw file_error, which names the function and the file") {
    weights store;
    CHECK_THROWS_WITH_AS(load_safetensors(store, "."), "weft: load_safetensors: .: it is a folder", file_error);
    CHECK_THROWS_WITH_AS(save_safetensors(store, "."), "weft: save_safetensors: .: it is a folder", file_error);
    CHECK_THROWS_AS(load_safetensors_metadata("."), file_error);
}
#endif

// interoperability.py runs this.
TEST_CASE("each file in the folder from_python is saved again" * doctest::skip()) {
    for (const std::filesystem::path& path : std::filesystem::directory_iterator("from_python")) {
        weights store;
        file_metadata metadata;
        const bool is_npy = path.extension() == ".npy";
        const std::filesystem::path copy = "from_weft" / path.filename();
        CHECK((is_npy ? try_load_npy(store, "", path) : try_load_safetensors(store, path, &metadata)).message() == "");
        CHECK((is_npy ? try_save_npy(store, "", copy) : try_save_safetensors(store, copy, metadata)).message() == "");
    }
}

TEST_CASE("a save refuses complex128, which the format lacks") {
    const scratch_folder files;
    const std::complex<double> waves[] = {{1, 2}};
    save_npy(waves, files / "w.npy");
    weights store;
    load_npy(store, "w", files / "w.npy");
    CHECK(try_save_safetensors(store, files / "w.safetensors").message().find("\"w\" is complex128") !=
          std::string::npos);
    CHECK(files.entries() == 1);
}
