// Calls, arrays, objects and strings. It throws nothing, as the guest has no longjmp.
function fibonacci(n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

function countPrimes(limit) {
    var composite = [], count = 0, number, multiple;
    for (number = 0; number < limit; number++) composite[number] = false;
    for (number = 2; number < limit; number++) {
        if (composite[number]) continue;
        count++;
        for (multiple = 2 * number; multiple < limit; multiple += number) composite[multiple] = true;
    }
    return count;
}

function Tree(depth) {
    this.left = depth ? new Tree(depth - 1) : null;
    this.right = depth ? new Tree(depth - 1) : null;
}

Tree.prototype.size = function () {
    return this.left ? 1 + this.left.size() + this.right.size() : 1;
};

function countWords(total) {
    var syllables = ["ka", "to", "mi", "ra", "su", "ne", "lo", "vi"], seen = {}, state = 1;
    for (var index = 0; index < total; index++) {
        state = (state * 75 + 74) & 0xFFFF;
        var word = syllables[state >> 13] + syllables[state >> 10 & 7] + syllables[state >> 7 & 7];
        seen[word] = (seen[word] || 0) + 1;
    }
    return Object.keys(seen).length * total + seen.katomi;
}

[fibonacci(21), countPrimes(30000), new Tree(11).size(), countWords(10000)];
