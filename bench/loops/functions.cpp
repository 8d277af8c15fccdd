// Formulas of the functions of <cmath>.

#include <numbers>

#include "compare.hpp"

using namespace weft;
using namespace loops;

namespace {

template <class T>
constexpr T radians = std::numbers::pi_v<T> / 180;
constexpr int earth_diameter = 12742;  // in km

/// The distances between pairs of places. The rows are the latitudes and the longitudes of both, in degrees.
template <class T>
constexpr void haversine(in<T, 4, n> places, out<T, n> distance) {
    const auto lat1 = places(0) * radians<T>, lon1 = places(1) * radians<T>;
    const auto lat2 = places(2) * radians<T>, lon2 = places(3) * radians<T>;
    const auto a = square(sin((lat2 - lat1) / 2)) + cos(lat1) * cos(lat2) * square(sin((lon2 - lon1) / 2));
    distance = earth_diameter * asin(sqrt(a));
}

template <class T>
void haversine_loop(input<T> places, output<T> distance) {
    for (long i = 0; i < items; ++i) {
        const T lat1 = places[i] * radians<T>, lon1 = places[items + i] * radians<T>;
        const T lat2 = places[2 * items + i] * radians<T>, lon2 = places[3 * items + i] * radians<T>;
        const T north = std::sin((lat2 - lat1) / 2), east = std::sin((lon2 - lon1) / 2);
        const T a = north * north + std::cos(lat1) * std::cos(lat2) * east * east;
        distance[i] = earth_diameter * std::asin(std::sqrt(a));
    }
}

template <class T>
void compare_haversine() {
    compare<haversine<T>, T>(haversine_loop<T>, 4 * items, items, -80, 80);
}

}  // namespace

int main(int count, char** arguments) {
    return run_row(count, arguments,
                   {{"haversine", compare_haversine<double>}, {"haversine-float", compare_haversine<float>}});
}
