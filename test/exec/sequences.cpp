#include <array>
#include <functional>
#include <harness/agree.hpp>
#include <harness/pool.hpp>
#include <memory>
#include <optional>
#include <stdexcept>

// Long-lived programs make random calls on shared stores. Each call has to do what a fresh `reference` program does.

using namespace weft;
using namespace harness;

namespace {

/// Copies its operand, or throws.
struct fragile_op {
    static inline bool breaks = false;
    static tensor<float, 4> shape(tensor<float, 4>);
    static void run(auto y, auto x) {
        if (breaks) throw std::runtime_error("the operation broke");
        for (int i = 0; i < 4; ++i) y(i) = x(i);
    }
};

struct fragile_pool : counting_pool {
    bool breaks = false;

    void run(int count, task work) {
        if (breaks) throw std::runtime_error("the executor broke");
        counting_pool::run(count, work);
    }
};

constexpr int width = 96;
constexpr auto gain_of(params p) { return p.get<float, 4>("gain", init::uniform(1, 2)); }
constexpr auto matrix_of(params p) { return p.get<float, width, 4>("matrix", init::uniform(-1, 1)); }
constexpr auto choice_of(params p) { return p.state<std::int64_t>("choice"); }

// All graphs take the same arguments, so that one function can call them.
using rows = in<float, n, 4>;
using index_port = in<std::int64_t>;
using results = var<float, n, width>;

/// Small calls of it take the brief way.
constexpr void nudges(params p, params, rows x, index_port, results) { update(gain_of(p), gain_of(p) + sum<0>(x)); }

constexpr void copies(params to, params from, rows, index_port, results) {
    update(matrix_of(to), flip<0>(matrix_of(from)) * tanh(gain_of(from)));
}

/// It writes before it meets its index, and before its operation can throw.
constexpr void learns(params p, params, rows, index_port i, results) {
    const auto gain = update(gain_of(p), gain_of(p) + 1);
    update(matrix_of(p)(i), tanh(op<fragile_op>(flip<0>(gain))));
}

constexpr void scales(params p, params q, rows x, index_port, results y) {
    update(y(whole, range<0, 4>), x * sqrt(gain_of(p)) + tanh(gain_of(q)));
}

/// Its packed panels come behind its hoisted work, and behind its check of an index.
constexpr void multiplies(params p, params q, rows x, index_port i, results y) {
    const auto bias = matrix_of(q)(choice_of(q)) * op<fragile_op>(gain_of(q));
    update(y, matmul(x + bias + matrix_of(q)(i), transpose(matrix_of(p))));
}

struct arguments {
    weights* first;
    weights* second;
    floats x;
    std::int64_t index;
    floats y;
};

template <class Program, class... Pool>
status call(Program& run, arguments& with, Pool&... pool) {
    return run.try_run(pool..., *with.first, *with.second, with.x, with.index, with.y);
}

bool are_close(std::span<const float> a, std::span<const float> b) {
    return std::ranges::equal(a, b, [](float x, float y) { return std::abs(x - y) <= 1e-3F * (1 + std::abs(y)); });
}

bool are_close(const weights& a, const weights& b) {
    return are_close(a.get<float>("gain"), b.get<float>("gain")) &&
           are_close(a.get<float>("matrix"), b.get<float>("matrix"));
}

class workload {
public:
    explicit workload(unsigned seed) : random_(seed) {
        for (weights& store : stores_) rebuild(store);
    }

    std::size_t below(std::size_t count) { return random_() % count; }

    void change_a_store() {
        weights& store = stores_.at(below(3));
        weights& other = stores_.at(below(3));
        switch (below(6)) {
        case 0: return rebuild(store);
        case 1: return std::swap(store, other);
        case 2: store = other; return;
        case 3: return store.set("gain", numbers(4), {4});
        case 4: return store.set("matrix", numbers(std::size_t{4} * width), {width, 4});
        default: return store.set("choice", longs{below(6) == 0 ? -1 : static_cast<std::int64_t>(below(width))}, {});
        }
    }

    /// Sizes and stores mostly stay as they were, since a change of either makes a program look again.
    template <auto F>
    void call_once(program<F>& run) {
        if (below(6) == 0) first_ = below(3);
        if (below(6) == 0) count_ = std::array<std::size_t, 6>{0, 1, 2, 4, 30, 70}.at(below(6));
        const bool is_threaded = below(40) == 0;
        const std::size_t count = is_threaded ? 2000 : count_;
        weights first = stores_.at(first_);
        weights second = stores_.at((first_ + 1) % 3);
        const weights before = first;
        arguments wanted{.first = &first,
                         .second = &second,
                         .x = numbers(4 * count),
                         .index = below(8) == 0 ? width : static_cast<std::int64_t>(below(width)),
                         .y = floats(below(20) == 0 ? 1 : count * width)};
        arguments got = wanted;
        got.first = &stores_.at(first_);
        got.second = &stores_.at((first_ + 1) % 3);
        program<F, reference> fresh;
        const bool is_sound = call(fresh, wanted).ok();

        fragile_pool pool{{3}, below(3) == 0};
        fragile_op::breaks = below(8) == 0;
        std::optional<status> outcome;
        try {
            outcome = is_threaded || below(4) == 0 ? call(run, got, pool) : call(run, got);
        } catch (const std::runtime_error&) {
            ++interruptions;
        }
        fragile_op::breaks = false;
        launches += pool.launches;
        if (!outcome) return;
        REQUIRE(outcome->ok() == is_sound);
        REQUIRE(are_close(*got.first, is_sound ? first : before));
        REQUIRE(are_close(got.y, is_sound ? wanted.y : floats(got.y.size())));
    }

    int interruptions = 0;
    int launches = 0;

private:
    floats numbers(std::size_t count) {
        floats made(count);
        for (float& each : made) each = static_cast<float>(below(16)) / 8;
        return made;
    }

    /// The new store has the address of the old one.
    void rebuild(weights& store) {
        std::destroy_at(&store);
        std::construct_at(&store);
        program<multiplies>::initialize<0>(store, random_());
        program<multiplies>::initialize<1>(store, random_());
    }

    std::mt19937 random_;
    std::array<weights, 3> stores_;
    std::size_t first_ = 0;
    std::size_t count_ = 4;
};

/// A program, and all that a user may do to it between calls.
template <auto F>
class long_lived {
public:
    void operator()(workload& calls) {
        switch (calls.below(40)) {
        case 0: run_ = program<F>(); break;
        case 1: run_ = program<F>(memory_); break;
        case 2: run_ = program<F>(memory_, exclusive); break;
        case 3: std::swap(run_, spare_); break;
        case 4: spare_ = std::move(run_); break;  // NOLINT(bugprone-use-after-move): it stays usable
        case 5: run_.reserve(given(n, static_cast<std::int64_t>(calls.below(2000)))); break;
        default: break;
        }
        // Only one program at a time may have the borrowed memory.
        if (borrows(run_) && borrows(spare_)) spare_ = program<F>();
        std::ranges::fill(run_.workspace(), std::byte{0xff});
        calls.call_once(run_);
    }

private:
    bool borrows(const program<F>& run) const {
        return !run.workspace().empty() && &run.workspace().back() == &memory_.back();
    }

    std::vector<std::byte> memory_ = std::vector<std::byte>(std::size_t{1} << 18);
    program<F> run_;
    program<F> spare_;
};

}  // namespace

TEST_CASE("a small update of a weight is seen by a program that has hoisted work on it") {
    weights store;
    store.set("gain", floats(4, 0), {4});
    weights other = store;
    program<scales> user;
    arguments with{
        .first = &store, .second = &other, .x = floats(16, 1), .index = 0, .y = floats(std::size_t{4} * width)};
    program<nudges> learner;
    REQUIRE(call(user, with).ok());
    REQUIRE(call(learner, with).ok());
    REQUIRE(call(user, with).ok());
    CHECK(with.y[0] == 2);
}

TEST_CASE("random sequences of calls over several programs, stores and sizes do what fresh reference programs do") {
    int interruptions = 0;
    int launches = 0;
    for (unsigned seed = 0; seed < 4; ++seed) {
        workload calls(seed);
        long_lived<nudges> nudging;
        long_lived<copies> copying;
        long_lived<learns> learning;
        long_lived<scales> scaling;
        long_lived<multiplies> multiplying;
        const std::array<std::function<void(workload&)>, 7> actions{
            std::ref(nudging),     std::ref(copying),     std::ref(learning),       std::ref(scaling),
            std::ref(multiplying), std::ref(multiplying), &workload::change_a_store};
        for (int turn = 0; turn < 300; ++turn) {
            CAPTURE(seed);
            CAPTURE(turn);
            actions.at(calls.below(actions.size()))(calls);
        }
        interruptions += calls.interruptions;
        launches += calls.launches;
    }
    CHECK(interruptions > 0);
    CHECK(launches > 0);
}
