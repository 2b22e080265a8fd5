#pragma once

#include "core/formats/text/strings.h"

#include <stdexcept>
#include <string>
#include <string_view>

namespace fuselens::formats {

/// Text that is not what a reader expected. It never leaves this layer: TextDump turns it into an Error.
struct SyntaxError : std::runtime_error {
    SyntaxError(std::size_t at, const std::string& cause) : std::runtime_error(cause), offset(at) {}

    std::size_t offset;
};

/// A place in a text. A copy is a bookmark. What reads a token first skips blanks, but never a line's end.
class Scanner {
public:
    explicit Scanner(std::string_view text, std::size_t offset = 0) : text_(text), at_(offset) {}

    std::size_t offset() const { return at_; }
    void seek(std::size_t offset) { at_ = std::min(offset, text_.size()); }
    void skip(std::size_t count) { seek(at_ + count); }
    bool atEnd() const { return at_ == text_.size(); }
    std::string_view rest() const { return text_.substr(at_); }
    std::string_view since(std::size_t start) const { return text_.substr(start, at_ - start); }
    /// A scanner at the start of `part`, which is a piece of this text, that cannot see past its end.
    Scanner within(std::string_view part) const;

    void skipBlanks()
    {
        while (!atEnd() && isBlank(text_[at_]))
            ++at_;
    }
    /// Skips line ends too.
    void skipSpace();

    /// The next character that is not a blank; a line end at the end of the text.
    char peek()
    {
        skipBlanks();
        return atEnd() ? '\n' : text_[at_];
    }
    /// A token is never empty.
    bool sees(std::string_view token) { return peek() == token.front() && rest().starts_with(token); }
    bool eat(std::string_view token)
    {
        const bool seen = sees(token);
        at_ += seen ? token.size() : 0;
        return seen;
    }
    /// As eat(), but not the start of a longer name.
    bool eatWord(std::string_view word);
    void expect(std::string_view token);

    /// A run of name characters and of those in `others`; may be empty.
    std::string_view name(std::string_view others = {});
    /// As name(), and fails with "expected `what`" if there is none.
    std::string_view expectName(std::string_view what, std::string_view others = {});
    /// The trimmed text up to one of `stops` outside brackets and quotes, a closing bracket, or the line's end.
    std::string_view balanced(std::string_view stops, std::string_view quotes = "\"'");
    /// A string in either kind of quotes, with the escapes of Python and C undone.
    std::string quoted();

    /// What is left of this line, trimmed.
    std::string_view line() const { return trimmed(before(rest(), "\n")); }
    std::size_t column() const;
    void nextLine();
    /// Goes to the start of the next line, and fails if anything is left of this one.
    void endLine();
    /// Goes to the start of the line above, if there is one.
    bool previousLine();

    /// Throws a SyntaxError: "expected `what`, found ...".
    [[noreturn]] void fail(std::string_view what) const;
    /// Throws Error if `depth` is past the limit on nesting.
    void requireDepth(std::size_t depth) const;

private:
    void appendEscape(std::string& text);

    std::string_view text_;
    std::size_t at_;
};

} // namespace fuselens::formats
