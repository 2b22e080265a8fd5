#pragma once

#include "ui/lessons/tutor.h"

#include <QWidget>

class QButtonGroup;
class QGridLayout;
class QLabel;
class QLineEdit;
class QPushButton;
class QScrollArea;
class QStackedLayout;

namespace fuselens::ui {
class PassageLabel;
}

namespace fuselens::ui::lessons {

class ProseView;

/// The Tutor's page, with its question and the marks. With no lesson open, the list of lessons.
class LessonPanel : public QWidget {
    Q_OBJECT

public:
    LessonPanel(Tutor& tutor, Document& document, QWidget* parent = nullptr);

protected:
    /// A click on the text of a choice picks it.
    bool eventFilter(QObject* watched, QEvent* event) override;
    void showEvent(QShowEvent* event) override;

private:
    QWidget* makePage();
    QWidget* makeCard();
    QLayout* makeFooter();
    void listLessons();
    void showPage();
    void offerChoices();
    void showState();
    void showSelection();
    void showOutcomes();
    void check();

    Tutor& tutor_;
    Document& document_;
    QStackedLayout* stack_;
    QScrollArea *contents_, *scroll_;
    PassageLabel *place_, *selected_, *outcomes_;
    ProseView *text_, *ask_, *hint_, *explanation_;
    QLabel *title_, *kind_;
    QWidget *card_, *form_;
    QGridLayout* choiceGrid_;
    QButtonGroup* choices_;
    QLineEdit* number_;
    QPushButton *check_, *showHint_, *showAnswer_, *back_, *restart_, *next_;
};

} // namespace fuselens::ui::lessons
