#pragma once

// What main.cpp learns from MPI, and sees through its profiling interface.

namespace harness {

inline int rank = 0;
inline int ranks = 1;

inline bool watches_messages = false;
inline int messages_on_device = 0;
inline int pinned_messages = 0;

}  // namespace harness
