#include <cstdio>
#include <weft/version.hpp>

int main() {
    const weft::version_info is = weft::library_version();
    std::printf("%d.%d.%d|%s|%s|%s|%s\n", is.major, is.minor, is.patch, is.release, is.commit, is.compiler, is.options);
}
