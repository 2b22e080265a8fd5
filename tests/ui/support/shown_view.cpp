#include "tests/ui/support/shown_view.h"

#include "core/ir/names.h"
#include "tests/support/models.h"

#include <QTest>

namespace fuselens::testing {

ShownView::ShownView(Graph graph, const std::string& passes, std::size_t position, Opening opening)
    : cursor(traceOfPasses(std::move(graph), passes))
{
    view.resize(1000, 700);
    view.setAnimated(false);
    if (opening == Opening::Flat)
        view.setOptions({});
    view.show();
    seek(position);
}

void ShownView::settle() const
{
    if (!QTest::qWaitFor([&] { return view.isDrawn(); }, 60'000))
        qFatal("The view was never drawn.");
}

void ShownView::seek(std::size_t position)
{
    cursor.seek(position);
    view.present(cursor.sharedTrace(), cursor);
    settle();
}

NodeId ShownView::operator[](std::string_view name) const
{
    return nodeNamed(cursor.trace().input().graph, name);
}

QPoint ShownView::middleOf(NodeId node, ui::Sides side) const
{
    return view.rectInPane(node, side).center().toPoint();
}

bool ShownView::sees(NodeId node, ui::Sides side) const
{
    return QRectF(view.pane(side)->rect()).contains(view.rectInPane(node, side));
}

QColor ShownView::fillOf(NodeId node, ui::Sides side) const
{
    const QRectF rect = view.rectInPane(node, side);
    const QPointF spot(rect.left() + rect.width() * 0.03, rect.top() + rect.height() * 0.7);
    return view.pane(side)->grab().toImage().pixelColor(spot.toPoint());
}

void ShownView::click(NodeId node, Qt::KeyboardModifiers modifiers) const
{
    QTest::mouseClick(view.pane(), Qt::LeftButton, modifiers, middleOf(node));
}

void ShownView::drag(QPoint from, QPoint to, Qt::KeyboardModifiers modifiers) const
{
    QTest::mousePress(view.pane(), Qt::LeftButton, modifiers, from);
    QMouseEvent move(QEvent::MouseMove, to, view.pane()->mapToGlobal(to), Qt::NoButton, Qt::LeftButton, modifiers);
    QCoreApplication::sendEvent(view.pane(), &move);
    QTest::mouseRelease(view.pane(), Qt::LeftButton, modifiers, to);
}

void ShownView::press(Qt::Key key)
{
    QTest::keyClick(&view, key);
    settle();
}

} // namespace fuselens::testing
