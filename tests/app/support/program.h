#pragma once

#include <QJsonObject>
#include <QStringList>

namespace fuselens::testing {

struct Finished {
    int exitCode = -1; ///< -1 if it crashed.
    QString out;
    QString err;

    QJsonObject json() const;
};

/// Runs any program to its end, with no display.
Finished runProgram(const QString& program, const QStringList& arguments, const QByteArray& input = {});
/// Runs the built fuselens.
Finished runFuselens(const QStringList& arguments, const QByteArray& input = {});

} // namespace fuselens::testing
