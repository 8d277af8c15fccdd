#pragma once

#include <weft/mpi/device/collectives.hpp>
#include <weft/mpi/halos.hpp>

// The device forms of a halo exchange and of its transpose. Kernels pack the faces into one buffer and unpack them, so
// each message is contiguous.

namespace weft::detail::gpu::inline WEFT_ISA {

template <class T>
struct add_kernel : copy_kernel<T> {
    WEFT_DEVICE void run() const {
        if (thread_in_grid() >= this->elements) return;
        std::int64_t index[max_rank];
        unravel<max_rank>(thread_in_grid(), this->count, index);
        this->to.template at<T>(this->to.offset(index)) += this->from.template load<T>(this->from.offset(index));
    }
};

/// What `halo_exchange::through_buffer` needs.
template <class T>
class face_mover : public message_buffer {
public:
    face_mover(queue& q, int rank)
        : message_buffer(q, !q.only_loads && mpi_takes_device_memory()), q_(q), rank_(rank) {}

    void copy(const located& to, const located& from) { launch_between<copy_kernel<T>, T>(q_, rank_, to, from); }
    void add(const located& to, const located& from) { launch_between<add_kernel<T>, T>(q_, rank_, to, from); }
    void clear(const located& to) { copy(to, located{}); }

private:
    queue& q_;
    int rank_;
};

template <halo_layout Layout>
struct device_call<exchange_op<Layout>> : communicating_call {
    template <class, store_mode Mode>
    static void enqueue(queue& q, located* places) {
        static constexpr halo_layout layout = Layout;
        with_word(layout.element_bytes, [&]<class Word>(Word) {
            if constexpr (sizeof(Word) == layout.element_bytes) {
                face_mover<Word> mover(q, layout.rank);
                if (Mode == write_mode || q.only_loads) mover.copy(places[0], places[2]);
                if (!q.only_loads)
                    halo_exchange(session_at(q, places[1]), places[0], layout).template through_buffer<false>(mover);
            }
        });
    }
};

template <halo_layout Layout, class T>
struct device_call<transposed_exchange_op<Layout, T>> : communicating_call {
    template <class, store_mode Mode, store_mode>
    static void enqueue(queue& q, located* places) {
        static constexpr halo_layout layout = Layout;
        face_mover<T> mover(q, layout.rank);
        if (Mode == write_mode || q.only_loads) mover.copy(places[0], places[3]);
        if (q.only_loads) return mover.add(places[0], places[3]);
        halo_exchange(session_at(q, places[2]), places[0], layout).template through_buffer<true>(mover);
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
