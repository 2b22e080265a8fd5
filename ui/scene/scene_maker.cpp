#include "ui/scene/scene_maker.h"

#include "core/ir/traversal.h"
#include "core/layout/history.h"
#include "ui/scene/folder.h"
#include "ui/scene/frames.h"
#include "ui/scene/highlights.h"

#include <span>
#include <unordered_set>

namespace fuselens::ui {
namespace {

constexpr std::size_t mostKept = 3, mostPartsOpenedByStep = 8, mostReplayedWhenFolded = 256;
constexpr std::size_t largeLayout = 5000, nodesInPreview = 400;

bool hasBlock(const Graph& graph, BlockId block)
{
    return block == Graph::root || graph.owner(block);
}

/// What a Step is about: the nodes that it consumed and produced, or failing those, changed.
std::vector<NodeId> subjectOf(const Step& step)
{
    std::vector<NodeId> nodes = step.consumed;
    nodes.insert(nodes.end(), step.produced.begin(), step.produced.end());
    return nodes.empty() ? step.changed : nodes;
}

BlockId blockOfStep(const trace::Cursor& cursor, BlockId current)
{
    const Step& step = *cursor.step();
    const Graph &before = cursor.before().graph, &after = cursor.after().graph;
    BlockId first;
    for (const auto& [nodes, graph] :
         {std::pair(&step.consumed, &before), {&step.produced, &after}, {&step.changed, &after}}) {
        for (const NodeId node : *nodes) {
            if (graph->blockOf(node) == current)
                return current;
            first = first ? first : graph->blockOf(node);
        }
        if (first && nodes == &step.produced)
            break;
    }
    return first ? first : current;
}

/// Moves to the block where a node can be seen, and gives the node whose box will show it.
NodeId goToNode(const trace::Cursor& cursor, NodeId node, ViewOptions& options)
{
    const Graph &before = cursor.before().graph, &after = cursor.after().graph;
    const bool onlyBefore =
        !after.contains(node) || (before.blockOf(node) == options.block && after.blockOf(node) != options.block);
    const Graph& graph = onlyBefore ? before : after;
    if (!graph.contains(node))
        return {};
    if (const layout::Diagram here(graph, options.block); here.isInlined(node) && here.boxShowing(node))
        return here.boxShowing(node).node();
    options.block = graph.blockOf(node);
    return layout::Diagram(graph, options.block).boxShowing(node).node();
}

/// The nodes of its block that are the fewest edges from a node. A hub would fill the picture, so few of its edges
/// count.
std::vector<NodeId> nodesNearest(const Graph& graph, NodeId centre)
{
    constexpr std::size_t mostEdges = 16;
    std::vector<NodeId> nodes{centre};
    std::unordered_set<NodeId> seen{centre};
    for (std::size_t next = 0; next < nodes.size() && nodes.size() < nodesInPreview; ++next) {
        std::vector<NodeId> neighbours;
        const std::vector<ValueId> reads = readsOf(graph, nodes[next]);
        const std::vector<NodeId> users = usersOf(graph, nodes[next]);
        for (const ValueId value : std::span(reads).first(std::min(reads.size(), mostEdges)))
            neighbours.push_back(graph.producer(value));
        std::copy_n(users.begin(), std::min(users.size(), mostEdges), std::back_inserter(neighbours));
        for (const NodeId node : neighbours) {
            if (node && graph.blockOf(node) == graph.blockOf(centre) && seen.insert(node).second)
                nodes.push_back(node);
        }
    }
    return nodes;
}

bool hasManyBoxes(const layout::Diagram& diagram)
{
    if (!hasBlock(diagram.graph(), diagram.block()) || diagram.graph().nodeCount(diagram.block()) <= largeLayout)
        return false;
    std::size_t boxes = 0;
    for (const NodeId node : diagram.graph().nodes(diagram.block())) {
        const bool isOpen = diagram.folding() == nullptr || (*diagram.folding())[node] == layout::Folding::open;
        if (isOpen && !diagram.isInlined(node) && ++boxes > largeLayout)
            return true;
    }
    return false;
}

QPointF shiftBetween(const Scene& before, const Scene& after)
{
    std::vector<BoxKey> near = after.stepBoxes;
    for (const Scene* scene : {&before, &after}) {
        if (scene->stepBoxes.empty())
            continue;
        for (const layout::Edge* edge : scene->edgesInto(scene->stepBoxes.front(), false, 8))
            near.push_back(edge->from);
    }
    for (const BoxKey key : near) {
        const QRectF was = before.rectOf(key), is = after.rectOf(key);
        if (!was.isNull() && !is.isNull())
            return is.topLeft() - was.topLeft();
    }
    return {};
}

} // namespace

QRectF Scenes::stepArea() const
{
    const QRectF consumed = before ? before->rectOf(before->stepBoxes) : QRectF();
    QRectF result = after ? after->rectOf(after->stepBoxes) : QRectF();
    // What the Step broke belongs in the picture, unless it is far away.
    if (const std::vector<lint::Finding>& errors = trace->verdict(position).introduced;
        !result.isNull() && !errors.empty() && errors.front().node) {
        constexpr double reach = 500;
        const QRectF broken = after->rectOf(BoxKey::of(errors.front().node));
        result |= broken.intersects(result + QMarginsF(reach, reach, reach, reach)) ? broken : QRectF();
    }
    if (consumed.isNull())
        return result;
    const QRectF gone = consumed.translated(beforeShift);
    // The users that a removal rewires can lie anywhere, so only those close by are brought into view.
    constexpr double nearby = 160;
    const bool onlyRemoves = trace->step(position - 1).produced.empty();
    return gone | (onlyRemoves ? result & gone.adjusted(0, -nearby, 0, nearby) : result);
}

struct SceneMaker::Kept {
    ViewOptions options;
    std::shared_ptr<const trace::Trace> trace;
    std::shared_ptr<const layout::Folding> folding;
    layout::History history;
    std::string notice;
};

SceneMaker::SceneMaker() = default;
SceneMaker::~SceneMaker() = default;

const Folder& SceneMaker::folderFor(const trace::Cursor& cursor, const Progress& progress)
{
    if (!folder_ || &folder_->trace() != &cursor.trace())
        folder_ = std::make_shared<const Folder>(cursor.sharedTrace(), folder_.get(), progress);
    return *folder_;
}

void SceneMaker::resolveCollapse(const SceneRequest& request, const std::vector<NodeId>& needed, ViewOptions& options,
                                 const Progress& progress)
{
    Collapse& collapse = options.collapse;
    if (collapse.mode == Collapse::Mode::Automatic
        && (Folder::isSmall(request.cursor.trace().input().graph)
            || !folderFor(request.cursor, progress).isWorthFolding()))
        collapse.mode = Collapse::Mode::None;
    if (collapse.mode == Collapse::Mode::None && !request.collapseAround)
        return;
    const Folder& folder = folderFor(request.cursor, progress);
    const auto& parts = folder.architecture().parts;
    if (collapse.mode == Collapse::Mode::None) {
        for (std::uint32_t part = 0; part < parts.size(); ++part)
            collapse.expanded.insert(part);
        collapse.withSizes = collapse.expanded;
    } else if (collapse.mode == Collapse::Mode::Automatic || collapse.expanded.empty()) {
        collapse.expanded = folder.overview();
    }
    collapse.mode = Collapse::Mode::Chosen;

    std::set<std::uint32_t> around;
    for (const NodeId node : needed) {
        folder.expandAround(node, around);
        if (folder.isSizeArithmetic(node))
            collapse.withSizes.insert(folder.partOf(node));
    }
    if (around.size() <= mostPartsOpenedByStep || request.reveal)
        collapse.expanded.merge(around);

    std::vector<std::uint32_t> chain;
    for (auto part = folder.partOf(request.collapseAround); part != analysis::Architecture::whole;
         part = parts[part].parent)
        chain.insert(chain.begin(), part);
    const auto closed =
        std::ranges::find_if(chain, [&](std::uint32_t part) { return !collapse.expanded.contains(part); });
    if (closed != chain.begin())
        collapse.expanded.erase(*(closed - 1));
}

ViewOptions SceneMaker::resolve(const SceneRequest& request, const Progress& progress)
{
    const trace::Cursor& cursor = request.cursor;
    ViewOptions options = request.options;
    std::vector<NodeId> needed;
    if (request.reveal) {
        needed = {goToNode(cursor, request.reveal, options)};
        if (options.focus && (*focusOn(*options.focus, cursor.trace()))[needed.front()] == layout::Folding::hidden)
            options.focus = nullptr;
    } else if (request.followStep && cursor.step() != nullptr) {
        options.block = blockOfStep(cursor, options.block);
        needed = subjectOf(*cursor.step());
        // A weight that changes is seen in the box of its user.
        const layout::Diagram diagram(cursor.after().graph, options.block);
        for (NodeId& node : needed) {
            if (diagram.graph().contains(node) && diagram.isInlined(node))
                node = diagram.boxShowing(node).node();
        }
    }
    if (!hasBlock(cursor.before().graph, options.block) && !hasBlock(cursor.after().graph, options.block))
        options.block = Graph::root;
    if (options.block != request.options.block)
        options.focus = nullptr;
    resolveCollapse(request, needed, options, progress);
    return options;
}

void SceneMaker::preview(const SceneRequest& request, const ViewOptions& options, const Progress& progress)
{
    const trace::Cursor& cursor = request.cursor;
    std::vector<NodeId> centres{request.reveal};
    if (request.followStep && cursor.step() != nullptr)
        std::ranges::copy(subjectOf(*cursor.step()), std::back_inserter(centres));
    centres.push_back(request.near);
    const Graph& graph = hasBlock(cursor.after().graph, options.block) ? cursor.after().graph : cursor.before().graph;
    const auto nodes = graph.nodes(options.block);
    const auto firstCall =
        std::find_if(nodes.begin(), nodes.end(), [&](NodeId node) { return graph.node(node).kind == NodeKind::Call; });
    if (firstCall != nodes.end())
        centres.push_back(*firstCall);

    for (const NodeId centre : centres) {
        for (const Graph* side : {&cursor.after().graph, &cursor.before().graph}) {
            if (!centre || !side->contains(centre) || side->blockOf(centre) != options.block)
                continue;
            SceneRequest part{cursor, options};
            part.afterOnly = request.afterOnly;
            part.options.collapse = {};
            part.options.focus = std::make_shared<const std::vector<NodeId>>(nodesNearest(*side, centre));
            part.options.compactedAt = std::max<std::size_t>(cursor.position(), 1) - 1;
            Scenes scenes = SceneMaker().make(part, progress);
            scenes.options = options;
            request.preview(std::move(scenes));
            return;
        }
    }
}

std::unique_ptr<SceneMaker::Kept> SceneMaker::takeKept(const SceneRequest& request, ViewOptions options,
                                                       layout::Job& job)
{
    const trace::Cursor& cursor = request.cursor;
    const ViewOptions asked = options;
    if (options.compactedAt + (request.afterOnly ? 0 : 1) > cursor.position())
        options.compactedAt = 0;
    if (options.block != Graph::root || options.focus)
        options.collapse = {};
    const auto foldingNow = [&]() -> std::shared_ptr<const layout::Folding> {
        if (options.focus)
            return focusOn(*options.focus, cursor.trace());
        return options.collapse.mode == Collapse::Mode::None ? nullptr
                                                             : folderFor(cursor, job.progress).fold(options.collapse);
    };

    const std::size_t earliest = cursor.position() - (request.afterOnly || cursor.position() == 0 ? 0 : 1);
    const auto found = std::ranges::find(kept_, options, &Kept::options);
    if (found != kept_.end()) {
        std::unique_ptr<Kept> kept = std::move(*found);
        kept_.erase(found);
        const bool reachesBack = kept->history.base() <= earliest;
        if (reachesBack && kept->trace == cursor.sharedTrace())
            return kept;
        kept->trace = cursor.sharedTrace();
        kept->folding = foldingNow();
        if (reachesBack && !options.focus && kept->history.follow(kept->trace, kept->folding))
            return kept;
    }
    // Opening a part moves the boxes anyway, so a folded picture need not be patched all the way from the input.
    const bool isFolded = options.collapse.mode != Collapse::Mode::None;
    trace::Cursor base = cursor;
    base.seek(std::max(options.compactedAt, isFolded ? earliest - earliest % mostReplayedWhenFolded : 0));
    const auto folding = foldingNow();
    if (request.preview && hasManyBoxes({base.after().graph, options.block, folding.get()}))
        preview(request, asked, job.progress);
    return std::make_unique<Kept>(
        Kept{options, cursor.sharedTrace(), folding, {base, options.block, {options.direction}, folding, job}, {}});
}

Scenes SceneMaker::make(const SceneRequest& request, const Progress& progress)
{
    const trace::Cursor& cursor = request.cursor;
    Scenes scenes{.trace = cursor.sharedTrace(), .position = cursor.position(), .options = resolve(request, progress)};
    if (!remarks_ || !remarks_->covers(cursor.trace()))
        remarks_ = std::make_shared<const RemarkIndex>(cursor.trace());
    layout::Job job{progress};
    // It is out of the list while in use, so that one that is cancelled half way is lost.
    std::unique_ptr<Kept> kept = takeKept(request, scenes.options, job);

    const auto sceneOf = [&](const trace::State& state, std::size_t position) {
        auto scene = std::make_shared<Scene>(Scene{.graph = state.graph,
                                                   .types = state.types,
                                                   .findings = state.findings,
                                                   .position = position,
                                                   .block = scenes.options.block,
                                                   .folding = kept->folding,
                                                   .drawing = kept->history.at(position, job),
                                                   .remarks = remarks_,
                                                   .remarksAsOf = cursor.position()});
        sampleRemarks(*scene);
        scene->frames = framesOf(*scene);
        return scene;
    };
    if (cursor.step() != nullptr && !request.afterOnly && hasBlock(cursor.before().graph, scenes.options.block)) {
        const auto scene = sceneOf(cursor.before(), cursor.position() - 1);
        highlightConsumed(*scene, *cursor.step());
        if (scene->findings.errorCount() > 0)
            highlightErrors(*scene, scene->findings.all(scene->graph));
        scenes.before = scene;
    }
    if (hasBlock(cursor.after().graph, scenes.options.block)) {
        const auto scene = sceneOf(cursor.after(), cursor.position());
        if (cursor.step() != nullptr)
            highlightProduced(*scene, *cursor.step());
        if (scene->findings.errorCount() > 0 || !cursor.verdict().introduced.empty())
            highlightErrors(*scene, cursor.findings());
        scenes.after = scene;
    }
    if (scenes.before && scenes.after)
        scenes.beforeShift = shiftBetween(*scenes.before, *scenes.after);

    if (!job.notice.empty())
        kept->notice = job.notice;
    scenes.notice = QString::fromStdString(kept->notice);
    scenes.folder = folder_;
    if (kept_.size() >= mostKept)
        kept_.erase(kept_.begin());
    kept_.push_back(std::move(kept));
    return scenes;
}

void SceneMaker::prepareNext(trace::Cursor cursor, const ViewOptions& options, const Progress& progress)
{
    if (options.collapse.mode == Collapse::Mode::None || cursor.position() == cursor.trace().stepCount())
        return;
    cursor.seek(cursor.position() + 1);
    SceneRequest request{cursor, options, true};
    // A large layout is not worth holding the thread for, on a guess.
    request.preview = [](const Scenes&) { throw Cancelled{}; };
    if (resolve(request, progress).collapse != options.collapse)
        make(request, progress);
}

} // namespace fuselens::ui
