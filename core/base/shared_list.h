#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <utility>
#include <vector>

namespace fuselens {

/// A std::vector that no longer changes, so that its copies can share it.
template <typename T> class SharedList {
public:
    using value_type = T;
    using const_iterator = typename std::vector<T>::const_iterator;

    SharedList() = default;
    SharedList(std::vector<T> items) : items_(std::make_shared<const std::vector<T>>(std::move(items))) {}
    SharedList(std::initializer_list<T> items) : SharedList(std::vector<T>(items)) {}

    operator const std::vector<T>&() const { return all(); }

    const_iterator begin() const { return all().begin(); }
    const_iterator end() const { return all().end(); }
    auto rbegin() const { return all().rbegin(); }
    auto rend() const { return all().rend(); }
    std::size_t size() const { return all().size(); }
    bool empty() const { return all().empty(); }
    const T* data() const { return all().data(); }
    const T& operator[](std::size_t index) const { return all()[index]; }
    const T& at(std::size_t index) const { return all().at(index); }
    const T& front() const { return all().front(); }
    const T& back() const { return all().back(); }

private:
    const std::vector<T>& all() const
    {
        static const std::vector<T> none;
        return items_ ? *items_ : none;
    }

    std::shared_ptr<const std::vector<T>> items_;
};

} // namespace fuselens
