#pragma once

#include <algorithm>
#include <string>
#include <weft/inspect/escape.hpp>
#include <weft/inspect/reasons.hpp>

// The workspace over time, as SVG: kernels from left to right, and offsets from the bottom up.

namespace weft::detail::inline WEFT_ISA {

class timeline {
public:
    explicit timeline(const account& figures)
        : figures_(figures),
          plan_(figures.plan),
          kernels_(static_cast<int>(figures.kernels.size())),
          column_(std::clamp(720 / std::max(kernels_, 1), 2, 120)),
          right_(left + std::max(column_ * kernels_, 480)) {}

    std::string text() {
        out_ = R"(<svg xmlns="http://www.w3.org/2000/svg" font-family="Helvetica, Arial, sans-serif" font-size="12")" +
               attribute("width", right_ + 150) + attribute("height", bottom + 56) + ">\n";
        out_ += R"(<rect width="100%" height="100%" fill="white"/>)"
                "\n";
        add_text(left, 22, "start",
                 figures_.name + ": the temporaries over time" +
                     (figures_.settings.empty() ? "" : ", with " + joined(figures_.settings, ", ")));
        add_axes();
        const reasons why(figures_);
        for (const int b : plan_.stacking) add_buffer(b, why.for_temporary(b));
        if (figures_.layout.scratch == 0) {
            add_text((left + right_) / 2, (top + bottom) / 2, "middle",
                     plan_.stacking.size == 0 ? "no temporaries" : "all temporaries are empty");
        } else {
            add_line(left, y_of(figures_.lower_bound()), right_, y_of(figures_.lower_bound()),
                     R"(stroke="#b03030" stroke-dasharray="6 4")");
            add_text(right_ + 8, y_of(figures_.lower_bound()) + 4, "start",
                     "lower bound " + amount(static_cast<double>(figures_.lower_bound()), "B"));
            add_text(left - 8, top + 4, "end", amount(static_cast<double>(figures_.layout.scratch), "B"));
        }
        return out_ + "</svg>\n";
    }

private:
    static constexpr int left = 80;
    static constexpr int top = 44;
    static constexpr int bottom = 304;
    static constexpr int letter_width = 7;

    static std::string attribute(const char* name, int value) {
        return ' ' + (name + ("=\"" + std::to_string(value))) + '"';
    }

    int y_of(std::int64_t offset) const {
        return bottom - static_cast<int>((bottom - top) * static_cast<double>(offset) /
                                         static_cast<double>(std::max<std::int64_t>(figures_.layout.scratch, 1)));
    }

    void add_text(int x, int y, const std::string& anchor, const std::string& words) {
        out_ += "<text" + attribute("x", x) + attribute("y", y) + " text-anchor=\"" + anchor + "\">" + escaped(words) +
                "</text>\n";
    }

    void add_line(int x1, int y1, int x2, int y2, const char* style) {
        out_ += "<line" + attribute("x1", x1) + attribute("y1", y1) + attribute("x2", x2) + attribute("y2", y2) + ' ' +
                style + "/>\n";
    }

    void add_axes() {
        const int every = (40 + column_ - 1) / column_;
        for (int k = 0; k < kernels_; k += every) {
            const int x = left + k * column_;
            add_line(x, top, x, bottom, R"(stroke="#e4e4e4")");
            add_text(x + column_ / 2, bottom + 18, "middle", std::to_string(k + 1));
            const std::string kind = figures_.kind_of(figures_.kernels[static_cast<std::size_t>(k)]);
            if (std::ssize(kind) * letter_width <= column_) add_text(x + column_ / 2, bottom + 34, "middle", kind);
        }
        add_line(left, top, left, bottom, R"(stroke="black")");
        add_line(left, bottom, right_, bottom, R"(stroke="black")");
        add_text(left - 8, bottom + 4, "end", "0");
        add_text(left - 8, bottom + 20, "end", "kernel");
    }

    void add_buffer(int b, const std::string& why) {
        constexpr const char* colours[] = {"#a6cee3", "#fdbf6f", "#b2df8a", "#cab2d6", "#fb9a99", "#ffed8f"};
        const buffer& it = plan_.buffers[b];
        const int x = left + (figures_.kernel_at(it.first_step) - 1) * column_;
        const int width = (figures_.kernel_at(it.last_step + 1) - figures_.kernel_at(it.first_step)) * column_;
        const int height =
            std::max(y_of(figures_.offset_of(b)) - y_of(figures_.offset_of(b) + figures_.bytes_in(b)), 2);
        const int y = y_of(figures_.offset_of(b)) - height;
        const std::string name = figures_.buffer_name(b);
        const std::string label = name + ": " + figures_.type_name(it.type, plan_.shapes[it.shape]);
        out_ += "<rect" + attribute("x", x) + attribute("y", y) + attribute("width", width) +
                attribute("height", height) + R"( stroke="#555555" stroke-width="0.5" fill=")" +
                colours[(b - plan_.ports.size) % 6] + "\"><title>" + escaped(label + ": " + why) + "</title></rect>\n";
        if (height >= 14 && std::ssize(name) * letter_width <= width)
            add_text(x + width / 2, y + height / 2 + 4, "middle",
                     std::ssize(label) * letter_width <= width ? label : name);
    }

    const account& figures_;
    const schedule& plan_;
    int kernels_;
    int column_;
    int right_;
    std::string out_;
};

}  // namespace weft::detail::inline WEFT_ISA
