#pragma once

#include <type_traits>
#include <utility>
#include <weft/core/element.hpp>
#include <weft/core/view.hpp>
#include <weft/support/text.hpp>

// Other libraries' arrays. They are known by their members, so none of those libraries is included.

namespace weft::detail {

template <class T>
concept eigen_expression = requires {
    typename T::Scalar;
    T::RowsAtCompileTime;
    T::Flags;
};

/// One whose elements lie in memory, which Eigen calls DirectAccessBit.
template <class T>
concept eigen_array = eigen_expression<T> && (static_cast<unsigned>(T::Flags) & 0x40U) != 0;

/// One that refers to another's elements, as a block or a map does.
template <class T>
concept eigen_borrower =
    eigen_array<T> && !requires(T& array) { array.conservativeResize(array.rows(), array.cols()); };

/// A `Kokkos::View`. Its `rank` is a constant, whereas that of a `DynRankView` is a function.
template <class T>
concept kokkos_view = requires(const T& array) {
    typename T::memory_space;
    typename T::array_layout;
    typename std::integral_constant<int, int{T::rank}>;
    array.data();
    array.stride(0);
};

/// Recent releases of Kokkos give a view these members too.
template <class T>
concept mdspan_like = !kokkos_view<T> && requires(const T& span) {
    typename T::accessor_type;
    span.mapping();
    span.data_handle();
    T::rank();
};

/// Nothing but its name tells the default accessor from one that scales elements, or a strided layout from a tiled one.
template <class T>
constexpr bool name_starts_with(const char* wanted) {
    const char* name = type_name<T>.chars;
    for (; *wanted != 0; ++wanted)
        if (*name++ != *wanted) return false;
    return true;
}

template <class T>
concept strided_mdspan =
    mdspan_like<T> && T::is_always_strided() && name_starts_with<typename T::accessor_type>("default_accessor<");

/// An atomic view gives proxies in the place of references, and weft would bypass them.
template <class T, class Layout = typename T::array_layout>
concept strided_kokkos_view =
    (name_starts_with<Layout>("LayoutLeft") || name_starts_with<Layout>("LayoutRight") ||
     name_starts_with<Layout>("LayoutStride")) &&
    std::is_same_v<std::remove_cvref_t<typename T::reference_type>, std::remove_cv_t<typename T::value_type>>;

/// Kokkos mirrors a view in its own memory space just if the host can reach that.
template <class T>
concept mirrored_in_place = std::is_same_v<typename T::memory_space, typename T::host_mirror_space::memory_space>;

template <class T>
concept off_host = kokkos_view<T> && !mirrored_in_place<T>;

template <int Rank, eigen_array Array>
WEFT_INLINE auto view_of(const Array& array) {
    using result = view<const typename Array::Scalar, std::size_t{Rank}>;
    if constexpr (Rank == 1) return result(array.data(), {array.size()}, {array.innerStride()});
    else return result(array.data(), {array.rows(), array.cols()}, {array.rowStride(), array.colStride()});
}

template <class Span, std::size_t... Axes>
WEFT_INLINE auto view_of_span(const Span& span, std::index_sequence<Axes...>) {
    const bool is_empty = ((span.extent(Axes) == 0) || ...);
    const auto first = is_empty ? 0 : span.mapping()(typename Span::index_type{Axes * 0}...);
    return view<const typename Span::element_type, sizeof...(Axes)>(span.data_handle() + first, {span.extent(Axes)...},
                                                                    {span.stride(Axes)...});
}

template <int Rank, strided_mdspan Span>
WEFT_INLINE auto view_of(const Span& span) {
    if constexpr (Rank == 0)
        return view<const typename Span::element_type, 1>(span.data_handle() + span.mapping()(), {1});
    else return view_of_span(span, std::make_index_sequence<Span::rank()>{});
}

template <int Rank, kokkos_view View>
WEFT_INLINE auto view_of(const View& array) {
    if constexpr (Rank == 0) {
        return view<const typename View::value_type, 1>(array.data(), {1});
    } else {
        return [&]<int... Axes>(std::integer_sequence<int, Axes...>) WEFT_INLINE_LAMBDA {
            return view<const typename View::value_type, sizeof...(Axes)>(array.data(), {array.extent(Axes)...},
                                                                          {array.stride(Axes)...});
        }(std::make_integer_sequence<int, Rank>{});
    }
}

/// `DLTensor`, `DLManagedTensor` or `DLManagedTensorVersioned`, or a pointer to one.
template <class T>
concept dlpack_tensor = requires(std::remove_pointer_t<T>& it) { it.dtype.lanes + it.byte_offset; } ||
                        requires(std::remove_pointer_t<T>& it) { it.dl_tensor.dtype.lanes; };

/// What an argument says of itself only at run time.
struct claims {
    enum class flaw : unsigned char { unclaimed, sound, null, version, lanes, rank, off_host } is = flaw::unclaimed;
    element_type type = element_type::invalid;
    bool read_only = false;
    int figure = 0;  ///< the version or the lanes if that is the flaw, and else the rank
    int device = 0;  ///< a `DLDeviceType`
};

/// kDLCPU, kDLCUDAHost or kDLROCMHost.
WEFT_INLINE constexpr bool is_host_memory(int device) { return device == 1 || device == 3 || device == 11; }

/// kDLCUDA or kDLCUDAManaged.
WEFT_INLINE constexpr bool is_cuda_memory(int device) { return device == 2 || device == 13; }

WEFT_INLINE constexpr element_type dlpack_type(int code, int width) {
    for (const element_facts& each : all_elements.by_type)
        if (static_cast<int>(each.names.dlpack) == code && 8 * each.size == width) return each.type;
    return element_type::invalid;
}

template <class Tensor>
WEFT_INLINE const auto& unmanaged(const Tensor& tensor) {
    if constexpr (requires { tensor.dl_tensor; }) return tensor.dl_tensor;
    else return tensor;
}

template <class Tensor>
WEFT_INLINE claims claims_of(const Tensor* tensor) {
    using flaw = claims::flaw;
    if (tensor == nullptr) return {.is = flaw::null};
    bool read_only = false;
    if constexpr (requires { tensor->version.major; }) {
        // Another major version may lay out everything after it differently.
        if (tensor->version.major != 1) return {.is = flaw::version, .figure = static_cast<int>(tensor->version.major)};
        read_only = (tensor->flags & 1) != 0;
    }
    const auto& it = unmanaged(*tensor);
    const auto device = static_cast<int>(it.device.device_type);
    if (it.dtype.lanes != 1) return {.is = flaw::lanes, .figure = it.dtype.lanes, .device = device};
    if (it.ndim > 0 && it.shape == nullptr) return {.is = flaw::null};
    return {.is = flaw::sound,
            .type = dlpack_type(it.dtype.code, it.dtype.bits),
            .read_only = read_only,
            .figure = it.ndim,
            .device = device};
}

}  // namespace weft::detail
