#pragma once

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <vector>

namespace fashion {

/// Draws `losses`, which are spread evenly over `epochs`, as SVG.
inline void save_curve(const std::filesystem::path& path, const std::vector<double>& losses, int epochs) {
    constexpr int left = 60;
    constexpr int width = 560;
    constexpr int top = 30;
    constexpr int height = 280;
    double highest = 0.2;
    for (const double loss : losses)
        highest = std::isfinite(loss) ? std::max(highest, std::ceil(loss * 5) / 5) : highest;

    std::ofstream out(path);
    const auto label = [&](double x, double y, const char* anchor, const auto& text) {
        out << "<text x=\"" << x << "\" y=\"" << y << "\" text-anchor=\"" << anchor << "\">" << text << "</text>\n";
    };
    out << R"(<svg xmlns="http://www.w3.org/2000/svg" width="640" height="360" font-family="sans-serif" font-size="12">)"
        << '\n'
        << R"(<rect width="100%" height="100%" fill="white"/>)" << '\n';
    for (int i = 0; i <= 4; ++i) {
        const int y = top + height - height * i / 4;
        out << "<path d=\"M" << left << ' ' << y << 'h' << width << "\" stroke=\"#dddddd\"/>\n";
        label(left - 8, y + 4, "end", highest * i / 4);
    }
    for (int epoch = 0; epoch <= epochs; epoch += (epochs + 9) / 10)
        label(left + width * static_cast<double>(epoch) / epochs, top + height + 18, "middle", epoch);
    label(left, top - 12, "start", "training loss");
    label(left + width / 2.0, top + height + 38, "middle", "epoch");
    out << R"(<polyline fill="none" stroke="#1f6fb2" stroke-width="1.5" points=")";
    for (std::size_t i = 0; i < losses.size(); ++i)
        out << left + width * (static_cast<double>(i) + 0.5) / static_cast<double>(losses.size()) << ','
            << top + height * (1 - (std::isfinite(losses[i]) ? losses[i] / highest : 1)) << ' ';
    if (!(out << "\"/>\n</svg>\n" << std::flush)) throw std::runtime_error(path.string() + ": cannot be written");
}

}  // namespace fashion
