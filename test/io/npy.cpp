#include <sys/resource.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>
#include <harness/files.hpp>
#include <limits>
#include <thread>
#include <weft/npy.hpp>
#include <weft/weft.hpp>

// Also the handling of paths and the atomic save, which both formats share.

using namespace weft;
using namespace harness;
namespace fs = std::filesystem;

namespace {

using floats = std::vector<float>;
using longs = std::vector<std::int64_t>;

std::string npy(const std::string& header, const std::string& payload, char version = 1) {
    const std::string length = packed({header.size()}).substr(0, version == 1 ? 2 : 4);
    return std::string("\x93NUMPY") + version + '\0' + length + header + payload;
}

std::string header(const std::string& type, const std::string& shape, const std::string& fortran = "False") {
    return "{'descr': '" + type + "', 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n";
}

template <class T>
std::vector<T> elements(const std::string& file) {
    return listed(load_npy<T>(bytes_of(file)));
}

status refusal_of(const path_or_bytes& source) {
    npy_array<float> array;
    return try_load_npy(array, source);
}

/// The wait status of a child that runs `action`, which is 0 if that returns true.
template <class Action>
int in_child(Action action) {
    const pid_t child = ::fork();
    if (child == 0) ::_exit(action() ? 0 : 1);
    int ending = -1;
    ::waitpid(child, &ending, 0);
    return ending;
}

/// The same for a child that cannot write files of over 1000 bytes.
template <class Action>
int with_little_room(Action action) {
    const rlimit most{.rlim_cur = 1000, .rlim_max = 1000};
    return in_child([&] { return ::setrlimit(RLIMIT_FSIZE, &most) == 0 && action(); });
}

bool has_unnamed_files(const fs::path& folder) {
    const int file = ::open(folder.c_str(), O_TMPFILE | O_WRONLY, 0600);
    return file >= 0 && ::close(file) == 0;
}

/// Stands for a file system without O_TMPFILE, or for a system without /proc.
enum class lack : unsigned char { nothing, unnamed_files, links };
lack lacking = lack::nothing;
int refusals = 0;

constexpr void twice(in<float, 2, 3> x, out<float, 2, 3> y) { y = x + x; }
constexpr void by_columns(in<float, 3, 2, col_major> x, out<float> y) { y = x(0, 1); }

constexpr void scaled_by_waves(params p, in<std::complex<double>> factor) {
    const auto w = p.get<std::complex<double>, 2>("w", init::constant(2));
    update(w, w * factor);
}

}  // namespace

// The linker sends the calls of these two functions here.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" int __real_openat(int folder, const char* path, int flags, ...);
extern "C" int __real_linkat(int from_folder, const char* from, int to_folder, const char* to, int flags);

extern "C" int __wrap_openat(int folder, const char* path, int flags, mode_t mode) {
    if (lacking != lack::unnamed_files || (flags & O_TMPFILE) != O_TMPFILE)
        return __real_openat(folder, path, flags, mode);
    ++refusals;
    errno = EOPNOTSUPP;
    return -1;
}

extern "C" int __wrap_linkat(int from_folder, const char* from, int to_folder, const char* to, int flags) {
    if (lacking != lack::links) return __real_linkat(from_folder, from, to_folder, to, flags);
    ++refusals;
    errno = ENOENT;
    return -1;
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

TEST_CASE("Fortran order is transposed") {
    const std::string file = npy(header("<f4", "(2, 3)", "True"), packed<float>({1, 4, 2, 5, 3, 6}));
    CHECK(elements<float>(file) == floats{1, 2, 3, 4, 5, 6});
    CHECK(listed(load_npy<float>(bytes_of(file)).extents()) == longs{2, 3});
    CHECK(elements<std::int64_t>(npy(header("|u1", "(2, 3, 2)", "True"), {0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11})) ==
          longs{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
    CHECK(elements<float>(npy(header("<f4", "(0, 3)", "True"), "")).empty());
}

TEST_CASE("the shape () is a scalar, in each version") {
    for (const int version : {1, 2, 3}) {
        const auto array = load_npy<double>(bytes_of(npy(header("<f8", "()"), packed({2.5}), char(version))));
        CHECK(array.extents().empty());
        CHECK(listed(array) == std::vector{2.5});
    }
}

TEST_CASE("other byte orders and narrower types are converted") {
    CHECK(elements<float>(npy(header(">f4", "(1,)"), {'\xc0', 0x20, 0, 0})) == floats{-2.5f});
    CHECK(elements<double>(npy(header(">f2", "(1,)"), {0x3e, 0})) == std::vector{1.5});
    CHECK(elements<std::int64_t>(npy(header(">i2", "(1,)"), "\xff\xfe")) == longs{-2});
    CHECK(elements<std::int64_t>(npy(header("<u4", "(1,)"), "\xff\xff\xff\xff")) == longs{4294967295});
    CHECK(elements<std::int32_t>(npy(header("|i1", "(1,)"), "\x80")) == std::vector{-128});
    const auto flags = load_npy<bool>(bytes_of(npy(header("|b1", "(3,)"), {0, 2, '\xff'})));
    CHECK(std::string(reinterpret_cast<const char*>(flags.data()), 3) == std::string{0, 1, 1});
}

TEST_CASE("int16 is saved and read as int16_t, and widens in a tensor that is new to a store") {
    const scratch_folder folder;
    const std::vector<std::int16_t> shorts{-32768, 300};
    save_npy(shorts, folder / "a");
    CHECK(listed(load_npy<std::int16_t>(folder / "a")) == shorts);
    CHECK(elements<std::int16_t>(npy(header(">i2", "(1,)"), "\xff\xfe"))[0] == -2);
    weights store;
    store.set("known", std::vector<std::int16_t>(2), {2});
    load_npy(store, "known", folder / "a");
    load_npy(store, "new", folder / "a");
    CHECK(listed(store.get<std::int16_t>("known")) == shorts);
    CHECK(listed(store.get<std::int32_t>("new")) == std::vector{-32768, 300});
}

TEST_CASE("headers of other writers are read, and so is the first of several arrays") {
    const std::string file = npy(R"({"shape":(1L,2L),"fortran_order":False,"descr":"f4"})", packed<float>({1, 2}));
    CHECK(elements<float>(file) == floats{1, 2});
    CHECK(elements<float>(file + file) == floats{1, 2});
}

TEST_CASE("a bad file is refused with its reason") {
    const std::string one = packed({1.0f});
    const std::pair<std::string, const char*> cases[] = {
        {"", "it is empty"},
        {"PK\3\4 and so on", "zip archive"},
        {"1,2,3\n", "it is no .npy file"},
        {npy(header("<f4", "()"), one, 4), "version 4.0"},
        {npy(header("<f4", "()"), one).substr(0, 20), "header is cut short"},
        {npy(header("<f4", "()") + std::string(65536, ' '), one, 2), "over 65535 bytes"},
        {npy(header("<f4", "(2, 2)"), one), "<f4[2, 2], which takes 16 bytes, but the file is cut short by 12"},
        {npy(header("<f4", "(1000000000000,)"), one), "cut short"},
        {npy(header("<f4", "()"), one + "x"), "1 more bytes follow"},
        {npy(header("<f4", "(4294967296, 4294967296)"), ""), "overflows"},
        {npy(header("<f4", "(99999999999999999999,)"), ""), "malformed"},
        {npy(header("<f4", "(-1,)"), ""), "malformed"},
        {npy(header("<f4", "(1, 1, 1, 1, 1, 1, 1)"), one), "over 6 axes"},
        {npy(header("<f4", "(), 'shape': ()"), one), "malformed"},
        {npy("{'descr': '<f4', 'shape': ()}", one), "lacks"},
        {npy(header("<f8", "()"), one + one), "widens to double but not to float"},
        {npy(header("|u1", "()"), "x"), "widens to uint8_t but not to float"},
        {npy(header("<M8", "()"), one + one), "type \"<M8\""},
        {npy(header("|O", "()"), ""), "pickled Python objects"},
        {npy(header("<", "()"), "xx"), "type \"<\""},
        {npy("{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': ()}", one), "structured"},
    };
    for (const auto& [file, words] : cases) check_refused(refusal_of(bytes_of(file)), words);
    CHECK_THROWS_AS(elements<float>(""), file_error);
}

TEST_CASE("float64 rounds to float on request, and a finite value never becomes an infinity") {
    constexpr load_options rounding{.narrow_to_float = true};
    constexpr float most = std::numeric_limits<float>::max(), infinity = std::numeric_limits<float>::infinity();
    const std::string edges =
        npy(header("<f8", "(5,)"), packed<double>({0.1, 0x1.fffffefffffffp127, -HUGE_VAL, 1e-60, NAN}));
    check_refused(refusal_of(bytes_of(edges)), "{.narrow_to_float = true}");
    npy_array<float> x = load_npy<float>(bytes_of(edges), rounding);
    CHECK((x[0] == 0.1F && x[1] == most && x[2] == -infinity && x[3] == 0 && std::isnan(x[4])));
    CHECK(load_npy<double>(bytes_of(edges), rounding)[0] == 0.1);

    const std::string large = npy(header("<f8", "(2,)"), packed<double>({1, -0x1.ffffffp127}));
    check_refused(try_load_npy(x, bytes_of(large), rounding), "element 1 has the value -3.40282357e+38");
    CHECK(x.size() == 5);
    const std::string integer = npy(header("<i8", "()"), packed<std::int64_t>({1}));
    check_refused(try_load_npy(x, bytes_of(integer), rounding), "but not to float");
}

TEST_CASE("a graph or a caller that wants float of a loaded double is told the option") {
    const std::string file = npy(header("<c16", "(2,)"), packed<double>({0.1, 2, 3, 4}));
    using wave = std::complex<float>;
    program<[](params p, out<wave, 2> y) { y = p.get<wave, 2>("w"); }, reference> run;
    std::array<wave, 2> y;
    weights wide, narrow;
    load_npy(wide, "w", bytes_of(file));
    check_refused(run.try_run(wide, y), "narrow_to_float");
    CHECK_THROWS_WITH(wide.get<wave>("w"), doctest::Contains("narrow_to_float"));
    load_npy(narrow, "w", bytes_of(file), {.narrow_to_float = true});
    run(narrow, y);
    CHECK(y[0] == wave(0.1F, 2));
}

TEST_CASE("a damaged file that is refused leaves the array as it was") {
    damage(npy(header(">f2", "(2, 3)", "True"), "abcdefghijkl"), [](const path_or_bytes& source) {
        auto array = load_npy<float>(bytes_of(npy(header("<f4", "()"), packed({7.0f}))));
        const bool loaded = try_load_npy(array, source).ok();
        CHECK(loaded != (listed(array) == floats{7}));
        return loaded;
    });
}

TEST_CASE("an array is an argument of a program, as a range or as a view") {
    auto x = load_npy<float>(bytes_of(npy(header("<f4", "(2, 3)"), packed<float>({1, 2, 3, 4, 5, 6}))));
    npy_array<float> y = x;
    program<twice, reference> run;
    run(x, y);
    run(std::as_const(y).as_view<2>(), x.as_view<2>());
    CHECK(listed(x) == floats{4, 8, 12, 16, 20, 24});
    CHECK_THROWS_WITH_AS(x.as_view<1>(), "weft: as_view: the array has rank 2, not 1", call_error);
    x = std::move(y);
    CHECK(listed(x) == floats{2, 4, 6, 8, 10, 12});
    CHECK_THROWS_AS(npy_array<float>().as_view<2>(), call_error);
}

TEST_CASE("a file loads into a tensor of a store, and is saved from one") {
    const scratch_folder folder;
    weights store;
    store.set("old", std::array{0.0, 0.0}, {2});
    const std::string file = npy(header("<f4", "(2,)"), packed<float>({1, 2}));
    load_npy(store, "old", bytes_of(file));
    load_npy(store, "new", bytes_of(file));
    CHECK(listed(store.get<double>("old")) == std::vector{1.0, 2.0});
    CHECK(listed(store.get<float>("new")) == floats{1, 2});
    check_refused(try_load_npy(store, "old", bytes_of(npy(header("<f4", "(1, 2)"), packed<float>({3, 4})))),
                  "\"old\" is <f4[1, 2] in the file, but double[2] in the store");
    save_npy(store, "old", folder / "a");
    CHECK(listed(load_npy<double>(folder / "a")) == std::vector{1.0, 2.0});
    check_refused(try_save_npy(store, "other", folder / "a"), "\"other\" is missing");
}

TEST_CASE("views of any strides, ranges and values are saved") {
    const scratch_folder folder;
    const auto saves_as = [&](const auto& source, const longs& extents, const floats& expected) {
        save_npy(source, folder / "a");
        const auto array = load_npy<float>(folder / "a");
        return listed(array.extents()) == extents && listed(array) == expected;
    };
    const float six[] = {1, 2, 3, 4, 5, 6};
    CHECK(saves_as(view(six, {2, 3}, col_major), {2, 3}, {1, 3, 5, 2, 4, 6}));
    CHECK(saves_as(load_npy<float>(folder / "a"), {2, 3}, {1, 3, 5, 2, 4, 6}));
    CHECK(saves_as(view(six + 3, {2, 2}, {-3, 1}), {2, 2}, {4, 5, 1, 2}));
    CHECK(saves_as(view(six + 5, {2, 2}, {0, -2}), {2, 2}, {6, 4, 6, 4}));
    CHECK(saves_as(view(six, {std::int64_t{1} << 40, 0}), {std::int64_t{1} << 40, 0}, {}));
    CHECK(saves_as(view(six, {100'000}, {0}), {100'000}, floats(100'000, 1)));
    CHECK(saves_as(six, {6}, {1, 2, 3, 4, 5, 6}));
    CHECK(saves_as(floats{}, {0}, {}));
    CHECK(saves_as(0.5f, {}, {0.5f}));
    CHECK(fs::file_size(folder / "a") % 64 == 4);
    check_refused(try_save_npy(view(six, {-1}), folder / "a"), "negative");
}

TEST_CASE("a path that is no regular file is refused at once") {
    const scratch_folder folder;
    CHECK(::mkfifo((folder / "fifo").c_str(), 0600) == 0);
    fs::create_symlink("loop", folder / "loop");
    const std::pair<fs::path, const char*> cases[] = {{folder.path, "it is a folder"},
                                                      {folder / "fifo", "not a regular file"},
                                                      {folder / "loop", "symbolic links"},
                                                      {folder / "no/such", "No such file"},
                                                      {"", "No such file"},
                                                      {folder / std::string("a\0b", 3), "null character"}};
    for (const auto& [path, words] : cases) {
        check_refused(refusal_of(path), words);
        check_refused(try_save_npy(1.0f, path), words);
    }
    CHECK(folder.entries() == 2);
    CHECK_THROWS_AS(save_npy(1.0f, folder.path), file_error);
}

TEST_CASE("a save that fails or is killed leaves the old file, and no other") {
    const scratch_folder folder;
    write_file(folder / "a", "old");
    for (const floats& large : {floats(1000), floats(100'000)}) {
        CHECK(with_little_room([&] {
                  std::signal(SIGXFSZ, SIG_IGN);
                  return try_save_npy(large, folder / "a").message().ends_with("cannot write it: File too large");
              }) == 0);
        CHECK(folder.entries() == 1);
    }
    // The limit's signal puts the kill in the middle of the writing.
    const int ending = with_little_room([&] {
        std::signal(SIGXFSZ, [](int) { std::raise(SIGKILL); });
        return try_save_npy(floats(100'000), folder / "a").ok();
    });
    CHECK((WIFSIGNALED(ending) && WTERMSIG(ending) == SIGKILL));
    CHECK(read_file(folder / "a") == "old");
    if (has_unnamed_files(folder.path)) CHECK(folder.entries() == 1);
    else MESSAGE("skipped in part: this file system has no O_TMPFILE");
    save_npy(1.0f, folder / "a");
    CHECK(load_npy<float>(folder / "a")[0] == 1);
}

TEST_CASE("a save works where a file cannot be unnamed, or cannot be linked") {
    for (const lack each : {lack::unnamed_files, lack::links}) {
        const scratch_folder folder;
        if (each == lack::links && !has_unnamed_files(folder.path)) continue;
        lacking = each;
        refusals = 0;
        CHECK(try_save_npy(1.0f, folder / "a").message() == "");
        CHECK(try_save_npy(2.0f, folder / "a").message() == "");
        lacking = lack::nothing;
        CHECK(refusals == 2);
        CHECK(load_npy<float>(folder / "a")[0] == 2);
        CHECK(folder.entries() == 1);
    }
}

TEST_CASE("a save over a read-only file is refused") {
    const scratch_folder folder;
    fs::permissions(folder.path, fs::perms::all);
    fs::create_symlink("a", folder / "link");
    CHECK(in_child([&] {
              constexpr uid_t nobody = 65534;  // root may write to any file
              if (::chdir(folder.path.c_str()) != 0 || (::geteuid() == 0 && ::setuid(nobody) != 0)) return false;
              return try_save_npy(1.0f, "a").ok() && ::chmod("a", 0444) == 0 &&
                     try_save_npy(2.0f, "a").message().ends_with("cannot write it: Permission denied") &&
                     !try_save_npy(2.0f, "link").ok();
          }) == 0);
    CHECK(load_npy<float>(folder / "a")[0] == 1);
    CHECK(folder.entries() == 2);
}

TEST_CASE("a save keeps extended attributes") {
    const scratch_folder folder;
    write_file(folder / "a", "old");
    if (::setxattr((folder / "a").c_str(), "user.run", "7", 1, 0) != 0) {
        MESSAGE("skipped: this file system has no extended attributes");
        return;
    }
    save_npy(1.0f, folder / "a");
    char value = 0;
    CHECK(::getxattr((folder / "a").c_str(), "user.run", &value, 1) == 1);
    CHECK(value == '7');
}

TEST_CASE("a bool that is any byte but 0 is stored and saved as 1") {
    const scratch_folder folder;
    const unsigned char bytes[] = {0xff, 0, 2};
    const std::span flags(reinterpret_cast<const bool*>(bytes), 3);
    save_npy(flags, folder / "a");
    CHECK(read_file(folder / "a").ends_with(std::string("\1\0\1", 3)));
    weights store;
    store.set("flags", flags, {3});
    CHECK(listed(store.find("flags")->bytes()) == std::vector{std::byte{1}, std::byte{0}, std::byte{1}});
}

TEST_CASE("a store refuses an array under another shape") {
    const auto x = load_npy<float>(bytes_of(npy(header("<f4", "(2, 3)"), std::string(24, '\0'))));
    weights store;
    check_refused(store.try_set("w", x, {3, 2}), "the array is float[2, 3], not float[3, 2]");
    CHECK(store.try_set("w", x, {2, 3}).ok());
    CHECK(store.try_set("flat", x, {6}).ok());
}

TEST_CASE("a save keeps permissions, follows links, and takes the longest name") {
    const scratch_folder folder;
    const std::string name(255, 'n');
    fs::create_directory(folder / "links");
    fs::create_symlink("../" + name, folder / "links/near");
    fs::create_symlink(folder / "links/near", folder / "far");
    const mode_t mask = ::umask(027);
    save_npy(1.0f, folder / "far");
    CHECK(fs::status(folder / name).permissions() == fs::perms(0640));
    fs::permissions(folder / name, fs::perms(0664));
    save_npy(2.0f, folder / "far");
    ::umask(mask);
    CHECK(fs::status(folder / name).permissions() == fs::perms(0664));
    CHECK(load_npy<float>(folder / name)[0] == 2);
    CHECK((fs::is_symlink(folder / "far") && fs::is_symlink(folder / "links/near") && folder.entries() == 3));
}

TEST_CASE("while two threads save to one path, it always holds one whole file") {
    const scratch_folder folder;
    const auto save_and_load = [&](float value) {
        for (int round = 0; round < 10; ++round) {
            npy_array<float> seen;
            CHECK(try_save_npy(view(&value, {50'000}, {0}), folder / "a").ok());
            CHECK((try_load_npy(seen, folder / "a") && std::ranges::count(seen, seen[0]) == 50'000));
        }
    };
    std::thread other(save_and_load, 1.0f);
    save_and_load(2);
    other.join();
    CHECK(folder.entries() == 1);
}

TEST_CASE("a call refuses an array of another shape, and names both") {
    const auto array = [](const std::string& shape) {
        return load_npy<float>(bytes_of(npy(header("<f4", shape), packed<float>({1, 2, 3, 4, 5, 6}))));
    };
    program<twice> run;
    floats y(6);
    npy_array<float> x = array("(2, 3)");
    CHECK(run.try_run(x, y).ok());
    x = array("(3, 2)");
    for (int attempt = 0; attempt < 2; ++attempt)
        check_refused(run.try_run(x, y), "the argument is [3, 2], and the port [2, 3]");
    check_refused(run.try_run(floats(6), x), "the argument is [3, 2], and the port [2, 3]");
    check_refused(run.try_run(array("(3, 1, 2)"), y), "rank 2, not 3: the argument is [3, 1, 2], and the port [2, 3]");
    CHECK(run.try_run(array("(6,)"), y).ok());
    CHECK(y == floats{2, 4, 6, 8, 10, 12});

    float total = 0;
    check_refused(program<by_columns, reference>().try_run(x, total), "declare the port row_major or any_stride");
}

TEST_CASE("complex numbers widen to complex ones alone, and a weight of them binds") {
    using wave = std::complex<double>;
    const scratch_folder files;
    const std::complex<float> narrow[] = {{1, 2}, {3, -4}};
    save_npy(narrow, files / "narrow.npy");
    CHECK(load_npy<wave>(files / "narrow.npy")[1] == wave(3, -4));
    npy_array<double> reals;
    CHECK(try_load_npy(reals, files / "narrow.npy").message().find("not to double") != std::string::npos);

    weights store;
    program<scaled_by_waves, reference> run;
    run.initialize(store);
    CHECK(store.get<wave>("w")[1] == wave(2, 0));
    load_npy(store, "w", files / "narrow.npy");
    run(store, wave(0, 1));
    CHECK(store.get<wave>("w")[1] == wave(4, 3));
}
