#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <weft/core/stored_form.hpp>

namespace weft::detail::inline WEFT_ISA {

/// Names of tensors for a complaint, which has room for only a few of them. It borrows the names.
class name_list {
public:
    /// The name that ends most like `sought` comes first, since it is the likeliest to be meant.
    explicit name_list(std::string_view sought = {}) : sought_(sought) {}

    void add(std::string_view name) {
        if (size_ < capacity) names_[size_] = name;
        if (size_ > 0 && common_ending(name) > common_ending(names_[0])) {
            for (std::int64_t i = size_ < capacity ? size_ : capacity - 1; i > 0; --i) names_[i] = names_[i - 1];
            names_[0] = name;
        }
        ++size_;
    }

    std::int64_t size() const { return size_; }

    /// As in `"a", "b" and 7 more`. It writes the first name, and others while `out` stays within `limit` letters.
    WEFT_ONCE message& write(message& out, std::size_t limit = 380) const {
        for (std::int64_t i = 0; i < size_; ++i) {
            if (i == capacity || (i > 0 && static_cast<std::size_t>(out.size) + names_[i].size() > limit))
                return out << " and " << size_ - i << " more";
            about_tensor(out << (i > 0 ? ", " : ""), names_[i]);
        }
        return out;
    }

private:
    static constexpr std::int64_t capacity = 16;

    std::size_t common_ending(std::string_view name) const {
        std::size_t length = 0;
        while (length < name.size() && sought_.ends_with(name.substr(name.size() - length - 1))) ++length;
        return length;
    }

    std::string_view sought_;
    std::string_view names_[capacity];
    std::int64_t size_ = 0;
};

}  // namespace weft::detail::inline WEFT_ISA
