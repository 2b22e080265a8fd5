#include "tests/support/random_programs.h"

#include "tests/support/graphs.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <random>

namespace fuselens::testing {

namespace {

/// In order of how far they broadcast: [3], [1,3], [3,3].
enum class Size : std::uint8_t { Vector, Row, Matrix };

struct Slot {
    std::string name;
    Size size = Size::Matrix;
    bool nonzero = false;
    bool integer = false;
    bool used = false;
    std::string call{};
};

class Writer {
public:
    explicit Writer(unsigned seed) : random_(seed) {}

    Graph tensorProgram(Theme theme)
    {
        text_ = "%x: f64[3,3] = input\n%y: f64[3,3] = input\n%row: f64[1,3] = input\n%v: f64[3] = input\n"
                "%n: i64[3,3] = input\n"
                "%w = parameter w(value=<f64[3,3] = [0.5, -1, 0.3, 0.2, 0.9, -0.4, 1.1, 0.1, 0.7]>)\n"
                "%g = parameter g(value=<f64[3] = [0.5, 1.5, 2]>)\n";
        slots_ = {{"n", Size::Matrix, false, true},
                  {"v", Size::Vector, true},
                  {"row", Size::Row, true},
                  {"y", Size::Matrix, true},
                  {"x", Size::Matrix, true}};
        using Move = void (Writer::*)();
        const std::array<Move, 13> moves{&Writer::unary,   &Writer::binary, &Writer::scale,  &Writer::product,
                                         &Writer::write,   &Writer::view,   &Writer::einsum, &Writer::split,
                                         &Writer::join,    &Writer::layer,  &Writer::repeat, &Writer::integer,
                                         &Writer::constant};
        const std::array<std::array<unsigned, 13>, 5> weights{{{3, 3, 2, 2, 2, 2, 2, 1, 1, 1, 5, 1, 2},
                                                               {6, 7, 1, 3, 2, 2, 0, 1, 1, 0, 0, 1, 1},
                                                               {1, 0, 0, 0, 2, 1, 12, 0, 0, 0, 0, 0, 0},
                                                               {1, 0, 12, 5, 2, 2, 2, 0, 0, 0, 0, 1, 0},
                                                               {6, 4, 0, 2, 3, 1, 0, 0, 0, 5, 0, 0, 0}}};
        const std::array<unsigned, 13>& weight = weights.at(static_cast<std::size_t>(theme));
        std::vector<Move> urn;
        for (std::size_t i = 0; i < moves.size(); ++i)
            urn.insert(urn.end(), weight[i], moves[i]);
        for (std::size_t count = 5 + below(12); count > 0; --count)
            (this->*urn[below(urn.size())])();
        return graphOf(text_ + returns());
    }

    Graph encryptedProgram()
    {
        text_ =
            "%x: enc i64<u3>[3,3] = input\n%y: enc i64<u3>[3,3] = input\n%half: f64[] = constant(value=<f64[] = "
            "[1.75]>)\n"
            "%two: i64[] = constant(value=<i64[] = [2]>)\n%each: f64[3] = constant(value=<f64[3] = [0.5, 1.5, 2.5]>)\n";
        slots_ = {{"y", Size::Matrix, false, true, true}, {"x", Size::Matrix, false, true}};
        for (std::size_t count = 4 + below(12); count > 0; --count) {
            const Slot a = pick([](const Slot&) { return true; });
            const Slot b = below(2) == 0 ? pick([](const Slot&) { return true; }) : a;
            const std::array<std::pair<std::string, bool>, 9> calls{{
                {fmt::format("multiply(%{}, %half)", a.name), false},
                {fmt::format("multiply(%{}, %each)", a.name), false},
                {fmt::format("sin(%{})", a.name), false},
                {fmt::format("add(%{}, %two)", a.name), a.integer},
                {fmt::format("add(%{}, %{})", a.name, b.name), a.integer && b.integer},
                {fmt::format("maximum(%{}, %{})", a.name, b.name), a.integer && b.integer},
                {fmt::format("transpose(%{})", a.name), a.integer},
                {fmt::format("astype(%{}, dtype=int_)", a.name), true},
                {fmt::format("astype(%{}, dtype=int_)", b.name), true},
            }};
            const auto& [call, isInteger] = calls[below(calls.size())];
            define(call, {.integer = isInteger}, isInteger ? ": enc i64[3,3]" : ": enc f64[3,3]");
        }
        return graphOf(text_ + returns(), "concrete");
    }

private:
    std::size_t below(std::size_t limit) { return random_() % limit; }
    const char* oneOf(std::initializer_list<const char*> words) { return words.begin()[below(words.size())]; }

    /// Favours the latest, so that chains form.
    template <typename Fits> Slot pick(Fits fits)
    {
        std::vector<Slot*> fitting;
        for (Slot& slot : slots_) {
            if (fits(slot))
                fitting.push_back(&slot);
        }
        const auto unused = std::find_if(fitting.rbegin(), fitting.rend(), [](Slot* slot) { return !slot->used; });
        Slot& slot = unused != fitting.rend() && below(3) > 0 ? **unused : *fitting[below(fitting.size())];
        slot.used = true;
        return slot;
    }
    Slot any()
    {
        return pick([](const Slot& slot) { return !slot.integer; });
    }
    Slot sized(Size size)
    {
        return pick([&](const Slot& slot) { return !slot.integer && slot.size == size; });
    }
    std::string matrix() { return sized(Size::Matrix).name; }

    std::string line(const std::string& call, std::string_view type = "")
    {
        std::string name = fmt::format("t{}", count_++);
        text_ += fmt::format("%{}{} = {}\n", name, type, call);
        return name;
    }
    void define(const std::string& call, Slot slot, std::string_view type = "")
    {
        slot.name = line(call, type);
        slot.call = call;
        slot.used = false;
        slots_.push_back(std::move(slot));
    }

    std::string returns()
    {
        std::string text = "return %x";
        for (const Slot& slot : slots_) {
            if (!slot.call.empty() && (slot.used ? below(12) == 0 : below(6) > 0))
                text += ", %" + slot.name;
        }
        return text + "\n";
    }

    void unary()
    {
        const Slot a = any();
        define(fmt::format("torch.{}(%{})", oneOf({"relu", "relu", "tanh", "sin"}), a.name), {.size = a.size});
    }
    void binary()
    {
        const Slot a = any();
        const Slot b = below(6) == 0 ? a : pick([](const Slot&) { return true; });
        define(fmt::format("torch.{}(%{}, %{})", oneOf({"add", "add", "mul"}), a.name, b.name),
               {.size = std::max(a.size, b.size)});
    }
    /// By powers of two, so that a rounding division downstream sees the very same numbers.
    void scale()
    {
        const Slot a = any();
        const char* number = oneOf({"2.0", "0.5", "4", "-2.0"});
        const std::size_t form = below(8);
        define(form == 0      ? fmt::format("torch.div(%{}, {}, rounding_mode='floor')", a.name, number)
                   : form < 3 ? fmt::format("operator.mul({}, %{})", number, a.name)
                              : fmt::format("operator.{}(%{}, {})", oneOf({"mul", "truediv"}), a.name, number),
               {.size = a.size, .nonzero = a.nonzero && form > 0});
    }
    void product()
    {
        if (below(2) == 0) {
            const Slot a = any();
            define(fmt::format("torch.matmul(%{}, %{})", a.name, matrix()), {.size = a.size});
            return;
        }
        const Slot a = any();
        const Slot b = pick([](const Slot& slot) { return slot.nonzero; });
        define(fmt::format("operator.{}(%{}, %{})", oneOf({"mul", "truediv"}), a.name, b.name),
               {.size = std::max(a.size, b.size), .nonzero = a.nonzero});
    }
    /// It may go unread, or hit any earlier value. None of these makes a zero.
    void write()
    {
        const Slot a = slots_[1 + below(slots_.size() - 1)];
        if (a.integer || a.call.find("%w") != std::string::npos)
            return;
        define(fmt::format("method {}",
                           below(2) == 0 ? fmt::format("add_(%{}, 0.37)", a.name)
                                         : fmt::format("mul_(%{}, -2.0)", a.name)),
               a);
        slots_.back().used = below(2) == 0;
    }
    void view()
    {
        const Slot a = sized(Size::Matrix);
        const bool selects = below(3) == 0;
        define(selects ? fmt::format("operator.getitem(%{}, 1)", a.name)
                       : fmt::format("method permute(%{}, 1, 0)", a.name),
               {.size = selects ? Size::Vector : Size::Matrix, .nonzero = a.nonzero});
    }
    void einsum()
    {
        const std::string a = matrix();
        switch (below(8)) {
        case 0:
            return define(fmt::format("torch.einsum('{}', %{})", oneOf({"ij->ji", "kj"}), a), {});
        case 1:
            return define(fmt::format("torch.einsum('{}', %{})", oneOf({"ii->i", "ij->j"}), a), {.size = Size::Vector});
        case 2:
            return define(fmt::format("torch.einsum('...j,j', %{}, %{})", a, sized(Size::Vector).name),
                          {.size = Size::Vector});
        case 3:
            return define(fmt::format("torch.einsum('ij,ij->ij', %{}, %{})", sized(Size::Row).name, a), {});
        case 4: {
            const std::string b = matrix();
            return define(fmt::format("torch.einsum('ij,jk,k->i', [%{}, %{}, %{}])", a, b, sized(Size::Vector).name),
                          {.size = Size::Vector});
        }
        default: {
            const char* equation = oneOf({"ij,jk->ik", "aB, Bc", "ik,jk->ji", "ij,ij->ij"});
            return define(fmt::format("torch.einsum('{}', %{}, %{})", equation, a, matrix()), {});
        }
        }
    }
    void split()
    {
        const std::string a = matrix();
        const std::string sum = line(fmt::format("torch.add(%{}, %{})", a, any().name));
        const std::string pieces = line(fmt::format("torch.chunk(%{}, 3, 0)", sum));
        const std::string first = line(fmt::format("operator.getitem(%{}, 0)", pieces));
        define(fmt::format("operator.getitem(%{}, 2)", pieces), {.size = Size::Row});
        slots_.back().used = true;
        define(fmt::format("torch.mul(%{}, %{})", first, slots_.back().name), {.size = Size::Row});
    }
    void join()
    {
        const std::string a = sized(Size::Row).name;
        define(fmt::format("torch.cat([%{0}, %{1}, %{0}])", a, sized(Size::Row).name), {});
    }
    void layer()
    {
        define(fmt::format("torch.nn.functional.linear(%{}, %w{})", matrix(), oneOf({"", ", %g", ", bias=None"})), {});
        slots_.back().call = "linear";
        const std::string linear = slots_.back().name;
        slots_.back().used = true;
        if (below(4) == 0)
            write();
        const std::string mean = line("torch.sin(%g)");
        define(below(5) == 0 ? fmt::format("torch.nn.functional.batch_norm(%{}, None, None, training=True)", linear)
                             : fmt::format("torch.nn.functional.batch_norm(%{}, %{}, %g, %g, %g)", linear,
                                           below(5) == 0 ? mean : "g"),
               {});
    }
    void repeat()
    {
        const Slot earlier = slots_[below(slots_.size())];
        if (earlier.call.starts_with("torch") || earlier.call.starts_with("operator"))
            define(earlier.call, earlier);
    }
    void integer()
    {
        define(fmt::format("operator.mul(%{}, 3)", pick([](const Slot& slot) { return slot.integer; }).name),
               {.integer = true});
    }
    void constant() { define(fmt::format("torch.mul(%{}, %g)", line("torch.tanh(%w)")), {}); }

    std::mt19937 random_;
    std::string text_;
    std::vector<Slot> slots_;
    int count_ = 0;
};

} // namespace

Graph randomProgram(Theme theme, unsigned seed)
{
    return theme == Theme::Encrypted ? Writer(seed).encryptedProgram() : Writer(seed).tensorProgram(theme);
}

} // namespace fuselens::testing
