#pragma once

#include "core/eval/execution.h"
#include "core/judge/excerpt.h"

namespace fuselens::judge {

/// One tensor, number or other item that a run left to be compared.
struct Reading {
    std::size_t place = 0; ///< The index of its probe, or of its input for what an input holds afterwards.
    bool isState = false;
    Type type{};
    ops::Reals elements{}; ///< In row-major order.
    ops::Ints integers{};  ///< The same again for 64-bit integers, which a double cannot tell apart.
    std::string text{};    ///< Of what is no tensor or number.
    ops::Ints strides{};   ///< 0 for an axis of length 1.
    /// The first input, or else reading, that has its storage. Readings are numbered after the inputs.
    std::size_t alias = 0;
};

struct Run {
    std::vector<Reading> readings{};
    std::optional<eval::NodeRefusal> refusal{}; ///< If the graph raises.
};

/// How floats are computed.
struct Arithmetic {
    enum class Kind : std::uint8_t {
        Real,  ///< As the graph's dtypes say.
        Exact, ///< In f64, but for the graph's explicit casts.
        Noisy, ///< With each rounding, and each term of a sum, off by a few units in a random direction.
    };

    Kind kind = Kind::Real;
    std::uint64_t draw = 0;     ///< Of the noise. 2n + 1 goes the opposite way to 2n.
    bool castsAreNoise = false; ///< Otherwise a cast rounds as it says.
};

/// Runs the graphs of an Excerpt, within an ops::Context that evaluates.
class Runner {
public:
    /// Both must outlive it. `inputs` gives the seed, and the weights of modules.
    Runner(const Excerpt& excerpt, const eval::Inputs& inputs);

    /// Throws Unevaluable where the limit is the interpreter's and not the graph's. `values` are left as they were.
    Run run(std::size_t side, const ops::Data& values, Arithmetic arithmetic = {}, const eval::Observer& observer = {});

    const Excerpt& excerpt() const { return excerpt_; }

private:
    const Excerpt& excerpt_;
    eval::Feed feed_;
};

} // namespace fuselens::judge
