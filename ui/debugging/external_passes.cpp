#include "ui/debugging/external_passes.h"

#include "core/base/error.h"
#include "core/sources/stages.h"
#include "ui/theme/theme.h"
#include "ui/widgets/passage.h"
#include "ui/window/main_window.h"

#include <QDialogButtonBox>
#include <QDir>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QPlainTextEdit>
#include <QRegularExpressionValidator>
#include <QSettings>
#include <QSpinBox>
#include <QTabWidget>

namespace fuselens::ui {

namespace {

const QString nameKey = QStringLiteral("external/name");
const QString commandKey = QStringLiteral("external/command");
const QString failureTopic = QStringLiteral("failed-stage");

QString tr(const char* text)
{
    return ExternalPassDialog::tr(text);
}

Landing atLastStage()
{
    return [](const trace::Trace& trace) { return trace.runs().back().begin + 1; };
}

void askForPass(MainWindow& window)
{
    auto* dialog = new ExternalPassDialog(&window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    QObject::connect(dialog, &QDialog::accepted, &window, [&window, dialog] {
        trace::Pipeline pipeline = window.document().pipeline();
        pipeline.stages.push_back(dialog->stage());
        window.document().change(tr("Add %1").arg(oneLine(dialog->stage().name)), std::move(pipeline), atLastStage());
    });
    dialog->open();
}

void runAgain(MainWindow& window)
{
    trace::Pipeline pipeline = window.document().pipeline();
    for (trace::Stage& stage : pipeline.stages) {
        if (auto action = stage.behaviour()->renewed())
            stage.action = std::move(action);
    }
    if (pipeline.stages == window.document().pipeline().stages)
        window.showStatus(tr("The pipeline has no external pass."));
    else
        window.document().change(tr("Run the external passes again"), std::move(pipeline));
}

/// Shows each failure once, though the pipeline may run many times with it.
class FailureView : public QPlainTextEdit {
public:
    explicit FailureView(MainWindow& window) : window_(window)
    {
        setObjectName("failures");
        setReadOnly(true);
        setFont(theme::monospaceFont());
        setFrameShape(NoFrame);
        window.addTab(ui::tr("Failed passes"), this);
        setTabVisible(false);
        connect(&window.document(), &Document::opened, this, &QPlainTextEdit::clear);
        connect(&window.document(), &Document::settled, this, &FailureView::refresh);
    }

private:
    void setTabVisible(bool visible)
    {
        for (QTabWidget* tabs : window_.findChildren<QTabWidget*>()) {
            if (const int index = tabs->indexOf(this); index >= 0)
                tabs->setTabVisible(index, visible);
        }
    }

    void refresh()
    {
        const Document& document = window_.document();
        QStringList reports;
        bool isExternal = false;
        for (std::size_t stage = 0; document.isOpen() && stage < document.pipeline().stages.size(); ++stage) {
            const trace::StageRun* run = document.runOf(stage);
            if (run == nullptr || run->failure.empty())
                continue;
            reports << ui::tr("%1 failed: %2").arg(oneLine(run->stage.name), QString::fromStdString(run->failure));
            isExternal = isExternal || run->stage.behaviour()->commandLine();
        }
        if (const QString text = reports.join("\n\n"); std::exchange(shown_, text) == text && !toPlainText().isEmpty())
            return;
        setPlainText(shown_);
        setTabVisible(!reports.isEmpty());
        if (reports.isEmpty())
            return window_.messages().dismiss(failureTopic);
        Message message{
            reports.front().section('\n', 0, 0).remove(" Its standard error:"), Message::Tone::Error, {}, failureTopic};
        if (isExternal)
            message.buttons.push_back({ui::tr("Run again"), [this] {
                                           clear();
                                           runAgain(window_);
                                       }});
        window_.messages().post(message);
        if (shown_.contains('\n')) {
            window_.showPanel(this);
            moveCursor(QTextCursor::End);
        }
    }

    MainWindow& window_;
    QString shown_;
};

} // namespace

ExternalPassDialog::ExternalPassDialog(QWidget* parent)
    : QDialog(parent), name_(new QLineEdit(QSettings().value(nameKey, "my-pass").toString())),
      command_(new QLineEdit(QSettings().value(commandKey).toString())), timeout_(new QSpinBox), complaint_(new QLabel)
{
    setWindowTitle(tr("Add an external pass"));
    name_->setObjectName("name");
    name_->setValidator(new QRegularExpressionValidator(QRegularExpression("[^\\s,=]*"), name_));
    command_->setObjectName("command");
    command_->setFont(theme::monospaceFont());
    command_->setPlaceholderText("python my_pass.py {in} {out}");
    command_->setMinimumWidth(56 * command_->fontMetrics().averageCharWidth());
    timeout_->setRange(1, 86'400);
    timeout_->setValue(static_cast<int>(trace::defaultTimeout.count()));
    timeout_->setSuffix(tr(" s"));
    auto* help = new QLabel(tr("{in} is a file with the graph in its own dialect, and {out} is the file to write. The "
                               "command runs without a shell, in %1.")
                                .arg(QDir::currentPath()));
    help->setProperty("role", "muted");
    for (QLabel* label : {help, complaint_}) {
        label->setTextFormat(Qt::PlainText);
        label->setWordWrap(true);
    }
    complaint_->hide();
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    buttons->addButton(tr("Add and run"), QDialogButtonBox::AcceptRole);
    connect(buttons, &QDialogButtonBox::accepted, this, &ExternalPassDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);

    auto* form = new QFormLayout(this);
    form->addRow(tr("&Name"), name_);
    form->addRow(tr("&Command"), command_);
    form->addRow(QString(), help);
    form->addRow(tr("&Time-out"), timeout_);
    form->addRow(complaint_);
    form->addRow(buttons);
    command_->setFocus();
}

void ExternalPassDialog::accept()
try {
    const std::string name = name_->text().toStdString();
    if (name.empty() || name == "default" || passes::findPass(name) != nullptr)
        throw Error("give it a name that no built-in pass has");
    stage_ = trace::externalStage(name, command_->text().toStdString(), std::chrono::seconds(timeout_->value()));
    QSettings().setValue(nameKey, name_->text());
    QSettings().setValue(commandKey, command_->text());
    QDialog::accept();
} catch (const Error& error) {
    complaint_->setText(tr("Cannot add the pass: %1.").arg(oneLine(error.what())));
    complaint_->show();
}

void installExternalPasses(MainWindow& window)
{
    QAction* add = window.addCommand(Menu::Passes, tr("Add an e&xternal pass…"), {}, Needs::Graph,
                                     [&window] { askForPass(window); });
    window.addCommand(Menu::Passes, tr("Run external passes a&gain"), Qt::SHIFT | Qt::Key_F5, Needs::Graph,
                      [&window] { runAgain(window); });
    QObject::connect(&window, &MainWindow::addPassMenuOpening, &window,
                     [add](QMenu& menu) { menu.addAction(tr("External command…"), add, &QAction::trigger); });
    new FailureView(window);
}

} // namespace fuselens::ui
