#include "tests/app/support/program.h"

#include <QCoreApplication>
#include <QJsonDocument>
#include <QProcess>

namespace fuselens::testing {

QJsonObject Finished::json() const
{
    return QJsonDocument::fromJson(out.toUtf8()).object();
}

Finished runProgram(const QString& program, const QStringList& arguments, const QByteArray& input)
{
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"})
        environment.remove(name);
    QProcess process;
    process.setProcessEnvironment(environment);
    process.start(program, arguments);
    process.write(input);
    process.closeWriteChannel();
    const bool exited = process.waitForFinished(-1) && process.exitStatus() == QProcess::NormalExit;
    return {exited ? process.exitCode() : -1, process.readAllStandardOutput(), process.readAllStandardError()};
}

Finished runFuselens(const QStringList& arguments, const QByteArray& input)
{
    return runProgram(QCoreApplication::applicationDirPath() + "/fuselens", arguments, input);
}

} // namespace fuselens::testing
