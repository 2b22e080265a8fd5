#include "ui/fusion/dtype_actions.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/wording.h"
#include "core/ir/names.h"
#include "core/lint/dtypes/dtype_check.h"
#include "ui/window/main_window.h"

#include <QFileDialog>

namespace fuselens::ui {

namespace {

class InsertCasts : public trace::Action {
public:
    InsertCasts(std::string node, lint::Options options) : node_(std::move(node)), options_(std::move(options)) {}

    void perform(trace::Workbench& bench) const override
    {
        const Graph& graph = bench.rewriter.graph();
        const NodeId node = nodeNamed(graph, node_);
        if (!node)
            throw Error("there is no longer a node called " + node_);
        bench.commit(lint::mendDtypes(bench.rewriter, {graph, bench.types, options_}, node));
    }

private:
    std::string node_;
    lint::Options options_;
};

} // namespace

void chooseDtypeTable(MainWindow& window)
{
    const QString path = QFileDialog::getOpenFileName(&window, MainWindow::tr("Load dtype table"), {},
                                                      MainWindow::tr("Dtype tables (*.yaml *.yml);;All files (*)"));
    if (!path.isEmpty())
        loadDtypeTable(window, path);
}

void loadDtypeTable(MainWindow& window, const QString& path)
{
    const QString topic = "dtype table";
    try {
        const std::string file = path.toStdString();
        auto table = std::make_shared<const lint::DtypeTable>(lint::parseDtypeTable(readFile(file), file));
        window.messages().dismiss(topic);
        window.showStatus(MainWindow::tr("Checking against a table of %1.")
                              .arg(QString::fromStdString(counted(table->operators().size(), "operator"))));
        useDtypeTable(window.document(), std::move(table));
    } catch (const Error& problem) {
        window.messages().post({.text = problem.what(), .tone = Message::Tone::Error, .topic = topic});
    }
}

void useDtypeTable(Document& document, std::shared_ptr<const lint::DtypeTable> table)
{
    if (!document.isOpen() || table == document.pipeline().lintOptions.dtypeTable)
        return;
    trace::Pipeline pipeline = document.pipeline();
    pipeline.lintOptions.dtypeTable = std::move(table);
    document.change(Document::tr("Change the dtype table"), std::move(pipeline));
}

void insertCasts(Document& document, NodeId node)
{
    if (!document.graph().contains(node))
        return;
    const std::string name = qualifiedName(document.graph(), node);
    document.edit(Document::tr("Insert a cast for %1").arg(QString::fromStdString(name)),
                  std::make_shared<InsertCasts>(name, document.pipeline().lintOptions));
}

} // namespace fuselens::ui
