#pragma once

#include "core/base/file_system.h"

#include <QString>

#include <filesystem>

/// A path as a QString, without loss even if it is not UTF-8. Qt's own file classes cannot reach such a file.
namespace fuselens::ui {

inline QString textOfPath(const std::string& path)
{
    return QString::fromStdString(escapedPath(path));
}

inline std::string pathOfText(const QString& text)
{
    return unescapedPath(text.toStdString());
}

inline QString absolutePath(const QString& text)
{
    std::error_code ignored;
    return textOfPath(std::filesystem::absolute(pathOfText(text), ignored).string());
}

inline bool pathExists(const QString& text)
{
    std::error_code ignored;
    return std::filesystem::exists(pathOfText(text), ignored);
}

} // namespace fuselens::ui
