// What the interpreter runs while a profile is recorded. It shares no code with interpreter.js.
function sort(items, low, high) {
    if (low >= high) return;
    var pivot = items[low + high >> 1], left = low, right = high;
    while (left <= right) {
        while (items[left] < pivot) left++;
        while (items[right] > pivot) right--;
        if (left <= right) {
            var held = items[left];
            items[left++] = items[right];
            items[right--] = held;
        }
    }
    sort(items, low, right);
    sort(items, left, high);
}

function median(count) {
    var items = [];
    for (var index = 0; index < count; index++) items[index] = index * 7919 & 8191;
    sort(items, 0, count - 1);
    return items[count >> 1];
}

function Link(name, next) {
    this.name = name;
    this.next = next;
}

Link.prototype.letters = function () {
    return this.name.length + (this.next ? this.next.letters() : 0);
};

function groupNames(count) {
    var parts = ["red", "old", "fox", "inn"], groups = {}, total = 0;
    for (var index = 0; index < count; index++) {
        var key = parts[index & 3] + parts[index >> 3 & 3] + parts[index >> 5 & 3];
        groups[key] = new Link(key + "s", groups[key]);
    }
    for (key in groups) total += groups[key].letters();
    return total;
}

[median(2000), groupNames(3000)];
