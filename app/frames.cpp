#include "app/frames.h"

#include "app/terminal.h"

#include <fmt/core.h>

namespace fuselens::app {

using formats::Frame;

Json framesJson(const formats::CompileLog* log)
{
    Json frames = Json::array();
    for (const Frame& frame : log != nullptr ? log->frames : std::vector<Frame>()) {
        Json breaks = Json::array(), recompilations = Json::array();
        for (const Frame::Event& event : frame.events) {
            (event.kind == Frame::Event::Kind::GraphBreak ? breaks : recompilations)
                .push_back({{"reason", event.reason},
                            {"explanation", event.explanation},
                            {"source", event.source},
                            {"code", event.code}});
        }
        if (!frame.id.empty())
            frames.push_back({{"id", frame.id},
                              {"function", frame.function},
                              {"process", frame.process},
                              {"graph_breaks", breaks},
                              {"recompilations", recompilations}});
    }
    return frames;
}

void printFrames(const formats::CompileLog* log)
{
    for (const Frame& frame : log != nullptr ? log->frames : std::vector<Frame>()) {
        if (!frame.events.empty())
            printLine(frame.title() + ":");
        for (const Frame::Event& event : frame.events) {
            printLine("  " + event.headline());
            for (const std::string& line : {event.code, event.explanation}) {
                if (!line.empty())
                    printLine("      " + line);
            }
        }
    }
}

} // namespace fuselens::app
