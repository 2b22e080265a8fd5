#include "ui/editing/tensor_files.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/editing/renewal.h"
#include "core/eval/interpreter.h"
#include "core/eval/npy.h"
#include "core/ir/names.h"
#include "core/ir/tensor_data.h"
#include "core/ops/call.h"
#include "ui/editing/graph_edits.h"
#include "ui/widgets/passage.h"

#include <QFileDialog>

namespace fuselens::ui {

namespace {

/// Throws Error or Unevaluable.
Tensor tensorOf(const Graph& graph, NodeId id, const eval::Inputs& inputs, const Progress& progress)
{
    const Node& node = graph.node(id);
    const std::vector<ValueId>& values = node.kind == NodeKind::Output ? node.operands : node.results;
    if (const Attribute* stored = node.storedValue();
        stored != nullptr && stored->asTensor() != nullptr && stored->asTensor()->hasData())
        return inMemory(*stored->asTensor());
    const Attribute content =
        values.empty() ? Attribute() : eval::evaluateValue(graph, values.front(), inputs, progress);
    if (content.asTensor() == nullptr)
        throw Error(nameOf(graph, id) + " gives no tensor.");
    return *content.asTensor();
}

} // namespace

TensorFiles::TensorFiles(MainWindow& window)
    : QObject(&window), window_(window), document_(window.document()), loading_(document_.jobs()),
      saving_(document_.jobs(), Jobs::Kind::Saving)
{
}

QList<QAction*> TensorFiles::addCommands()
{
    return {
        window_.addCommand(Menu::Edit, tr("Load tensor from .npy…"), {}, Needs::Selection,
                           [this] { chooseFile(false); }),
        window_.addCommand(Menu::Edit, tr("Save tensor as .npy…"), {}, Needs::Selection, [this] { chooseFile(true); })};
}

void TensorFiles::chooseFile(bool toSave)
{
    const NodeId node = document_.currentNode();
    const Graph& graph = document_.stateWith(node)->graph;
    const std::string name = nameOf(graph, node);
    if (const NodeKind kind = graph.node(node).kind; !toSave && (kind == NodeKind::Call || kind == NodeKind::Output))
        return window_.messages().postError(
            tr("%1 holds no tensor; choose an input, a parameter or a constant.").arg(oneLine(name)));
    QFileDialog dialog(&window_, (toSave ? tr("Save %1") : tr("Load %1")).arg(oneLine(name)),
                       toSave ? QString::fromStdString(fileSafe(name) + ".npy") : QString(), tr("NumPy array (*.npy)"));
    dialog.setAcceptMode(toSave ? QFileDialog::AcceptSave : QFileDialog::AcceptOpen);
    dialog.setFileMode(toSave ? QFileDialog::AnyFile : QFileDialog::ExistingFile);
    dialog.setDefaultSuffix("npy");
    if (dialog.exec() == QDialog::Accepted)
        toSave ? save(dialog.selectedFiles().front()) : load(dialog.selectedFiles().front());
}

void TensorFiles::load(const QString& path)
{
    const std::vector<NodeId> selection = editableSelection(document_);
    if (selection.empty())
        return window_.messages().postError(tr("This Step removes that node. Go back one Step to edit it."));
    const Graph& graph = document_.graph();
    const NodeId id = selection.front();
    const trace::NodeName name = trace::namesOf(graph, {id}).front();
    const QString description = tr("Load %1").arg(oneLine(name.name));
    if (graph.node(id).kind != NodeKind::Input || ops::isParameter(graph, graph.node(id).result())) {
        loading_.start(
            description, [path](const Progress&) { return eval::readNpy(path.toStdString()); },
            [this, name, description](const Tensor& tensor) {
                document_.edit(description, trace::tensorEdit(name, tensor));
            });
        return;
    }
    loading_.start(
        description,
        [current = document_.pipeline(), name, path](const Progress&) {
            trace::Pipeline pipeline = current;
            pipeline.inputs.tensors.insert_or_assign(name.name, eval::readNpy(path.toStdString()));
            return redeclared(pipeline, {}, {});
        },
        [this, description](trace::Pipeline pipeline) { document_.change(description, std::move(pipeline)); });
}

void TensorFiles::save(const QString& path)
{
    const NodeId node = document_.currentNode();
    if (!node)
        return;
    saving_.start(
        tr("Saving %1").arg(QFileInfo(path).fileName()),
        [graph = document_.stateWith(node)->graph, node, inputs = document_.pipeline().inputs,
         path](const Progress& progress) {
            const Tensor tensor = tensorOf(graph, node, inputs, progress);
            writeFile(path.toStdString(), eval::npyBytes(tensor));
            return tensor.type();
        },
        [this, path](const Type& type) {
            window_.showStatus(tr("Saved %1 as %2.").arg(oneLine(toString(type)), path));
        });
}

} // namespace fuselens::ui
