function attempt(action) {
    try {
        print("returned " + action());
    } catch (error) {
        print("caught " + error);
    }
}

function descend(depth, trail) {
    try {
        if (depth == 0) throw new RangeError("bottom");
        callThroughC(function () { descend(depth - 1, trail); });
    } finally {
        trail.push(depth);
    }
}

var trail = [];
attempt(function () { return descend(20, trail); });
print(trail.join());
attempt(function () { return null.field; });
attempt(function () { return missing + 1; });
attempt(function () { return eval("var = 3"); });
attempt(function () { return JSON.parse('{"a": [1, 2,'); });
attempt(function () { return new RegExp("(a"); });
attempt(function () { return [3, 1, 2].sort(function () { throw 0.1 + 0.2; }); });
attempt(function () { return { get x() { throw "from a getter"; } }.x; });
attempt(function () { try { throw 1; } finally { return "overridden"; } });
attempt(function () { try { throw 1; } catch (error) { throw error + 1; } });
attempt(function again() { return 1 + again(); });

var total = 0;
for (var index = 0; index < 2000; index++) {
    try {
        callThroughC(function () { if (index % 3) throw index / 8; });
    } catch (error) {
        total += error;
    }
}
print(total);

var coroutine = new Duktape.Thread(function (value) {
    try {
        Duktape.Thread.yield(value + 1);
    } catch (error) {
        throw error + " and back";
    }
});
print(Duktape.Thread.resume(coroutine, 41));
attempt(function () { return Duktape.Thread.resume(coroutine, "there", true); });

throw new TypeError("to the host");
