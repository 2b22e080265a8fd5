#include "ui/lessons/outline.h"

#include "core/base/files.h"
#include "core/base/wording.h"

#include <QFileInfo>
#include <QRegularExpression>
#include <QTextStream>

namespace fuselens::ui::lessons {

namespace {

constexpr qint64 largestFile = 1 << 20;

const std::map<std::string, std::vector<std::string>> keysOfBlock{
    {"lesson", {"format"}},
    {"show", {"graph", "dumps", "passes", "ignore-guard", "rules", "dtypes", "step", "sides", "panel", "chart"}},
    {"predict", {"ask", "about", "among", "right", "wrong", "hint"}},
    {"task", {"ask", "hint", "fused", "lint", "values", "at-most", "forced", "select", "solution"}}};

class OutlineReader {
public:
    explicit OutlineReader(const QString& path) : path_(path)
    {
        if (QFileInfo(path).size() > largestFile)
            throw Error({path.toStdString()}, "the file is past the limit of 1 MiB");
        QTextStream stream(QByteArray::fromStdString(readFile(path.toStdString())));
        for (QString line; stream.readLineInto(&line);)
            lines_ << line;
    }

    std::vector<Section> read()
    {
        static const QRegularExpression heading(R"(^(#{1,2})\s+(.*?)[\s#]*$)");
        static const QRegularExpression fence(R"(^\s*(`{3,}|~{3,})\s*([^`]*?)\s*$)");
        while (read_ < lines_.size()) {
            const QString& line = lines_[read_++];
            if (const QRegularExpressionMatch match = heading.match(line); match.hasMatch())
                beginSection(match.capturedLength(1) == 1, match.captured(2));
            else if (sections_.empty() && !line.trimmed().isEmpty())
                break;
            else if (const QRegularExpressionMatch opening = fence.match(line); opening.hasMatch())
                readFenced(opening.captured(1), opening.captured(2));
            else if (!sections_.empty())
                prose() += line + '\n';
        }
        if (sections_.empty())
            throw errorAt(path_, std::max(read_, 1), "a lesson begins with its title, as in '# Why fuse'");
        if (sections_.size() == 1)
            throw errorAt(path_, read_, "the lesson has no pages; each begins with a heading such as '## First page'");
        return std::move(sections_);
    }

private:
    QString& prose() { return sections_.back().challenge ? sections_.back().after : sections_.back().before; }

    void beginSection(bool isTitle, const QString& title)
    {
        if (isTitle != sections_.empty())
            throw errorAt(path_, read_,
                          isTitle ? "a lesson has one title; a page's heading begins with ##"
                                  : "a lesson begins with its title, as in '# Why fuse'");
        if (!isTitle && !titles_.insert(title).second)
            throw errorAt(path_, read_, "an earlier page has this heading, and progress is kept by heading");
        sections_.push_back({read_, title});
    }

    void readFenced(const QString& fence, const QString& kind)
    {
        const int opening = read_;
        while (read_ < lines_.size() && !lines_[read_].trimmed().startsWith(fence))
            ++read_;
        if (read_ == lines_.size() || lines_[read_++].trimmed().contains(QRegularExpression("[^`~]")))
            throw errorAt(path_, opening, QString("this block is never closed; end it with a line of %1").arg(fence));

        if (keysOfBlock.contains(kind.toStdString())) {
            place(readFields(opening, kind));
            return;
        }
        static const QRegularExpression instruction(R"(^\s*(ask|graph)\s*:)");
        if (instruction.match(lines_[opening]).hasMatch()) {
            throw Error({path_.toStdString(), opening},
                        unknownName("block", kind.toStdString(), {"show", "predict", "task"}));
        }
        prose() += lines_.sliced(opening - 1, read_ - opening + 1).join('\n') + '\n';
    }

    FieldBlock readFields(int opening, const QString& kind) const
    {
        const std::vector<std::string>& keys = keysOfBlock.at(kind.toStdString());
        FieldBlock block{opening, kind};
        const auto indentOf = [](const QString& line) { return line.indexOf(line.trimmed()); };
        for (int number = opening + 1; number < read_; ++number) {
            const QString& line = lines_[number - 1];
            if (line.trimmed().isEmpty())
                continue;
            if (!block.fields.empty() && indentOf(line) > indentOf(lines_[block.fields.back().line - 1])) {
                block.fields.back().value += ' ' + line.trimmed();
                continue;
            }
            if (!line.contains(':'))
                throw errorAt(path_, number, "expected 'key: value'; indent a line to continue the one above");
            const QString key = line.section(':', 0, 0).trimmed();
            if (std::ranges::find(keys, key.toStdString()) == keys.end())
                throw Error({path_.toStdString(), number}, unknownName("key", key.toStdString(), keys));
            if (block.find(key) != nullptr && !QStringList{"at-most", "fused", "right", "wrong"}.contains(key))
                throw errorAt(path_, number, QString("'%1' is given twice").arg(key));
            block.fields.push_back({number, key, line.section(':', 1).trimmed()});
        }
        for (Field& field : block.fields) {
            field.value = field.value.trimmed();
            if (field.value.isEmpty())
                throw errorAt(path_, field.line, QString("'%1' has no value").arg(field.key));
        }
        return block;
    }

    void place(FieldBlock block)
    {
        if ((block.kind == "lesson") != (sections_.size() == 1))
            throw errorAt(path_, block.line,
                          block.kind == "lesson" ? "a lesson block belongs ahead of the first page"
                                                 : "this block belongs on a page, under a ## heading");
        Section& section = sections_.back();
        const bool isChallenge = block.kind == "predict" || block.kind == "task";
        std::optional<FieldBlock>& slot = isChallenge ? section.challenge : section.settings;
        if (slot)
            throw errorAt(path_, block.line,
                          QString("there is a %1 block at line %2 already").arg(slot->kind).arg(slot->line));
        if (isChallenge)
            section.afterLine = read_ + 1;
        else
            prose() += QString(read_ - block.line + 1, '\n');
        slot = std::move(block);
    }

    QString path_;
    QStringList lines_;
    int read_ = 0; ///< How many lines have been read, and so the number of the last.
    std::vector<Section> sections_;
    std::set<QString> titles_;
};

} // namespace

const Field* FieldBlock::find(const QString& key) const
{
    const auto found = std::ranges::find(fields, key, &Field::key);
    return found == fields.end() ? nullptr : &*found;
}

std::vector<Section> readOutline(const QString& path)
{
    return OutlineReader(path).read();
}

Error errorAt(const QString& path, int line, const QString& cause)
{
    return {{path.toStdString(), line}, cause.toStdString()};
}

} // namespace fuselens::ui::lessons
