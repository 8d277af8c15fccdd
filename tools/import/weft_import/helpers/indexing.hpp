/// Indices into an axis of this length, of which the negative ones counted from its end.
constexpr auto from_front(auto indices, auto length) { return where(indices < 0, indices + length, indices); }

/// The place of `[row, column]` among `rows` of this length, or the bad index -1 if either lies outside its axis.
constexpr auto flat_index(auto row, auto rows, auto column, auto length) {
    const auto place = zeros_like(row) + column;
    return where((row >= 0) & (row < rows) & (place >= 0) & (place < length), row * length + place, -1);
}

/// For each element of the last two axes, how far it lies to the right of the diagonal.
template <class X>
constexpr auto off_diagonal(X x) {
    return iota<X::template extent<-1>>(x) - expand_dims<1>(iota<X::template extent<-2>>(x));
}

/// `x` with zeros below the diagonal that lies `offset` to the right of the main one.
constexpr auto upper_triangle(auto x, auto offset) { return where(ops::off_diagonal(x) >= offset, x, zeros_like(x)); }

/// `x` with zeros above the diagonal that lies `offset` to the right of the main one.
constexpr auto lower_triangle(auto x, auto offset) { return where(ops::off_diagonal(x) <= offset, x, zeros_like(x)); }
