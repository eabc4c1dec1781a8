"""Writes long functions, with the results that Python gets for them."""

SIZE = 40
T, ONE, INDEX = f"tensor<{SIZE}xi32>", "tensor<1xi32>", "tensor<i32>"
START = list(range(SIZE))


def function(name, lines, results):
    names, types = ", ".join(results), ", ".join([T] * len(results))
    expected = ", ".join(f'"{values}"' for values in results.values())
    print(f"func.func @{name}(%x0: {T}) -> ({types})")
    print(f'attributes {{hlo.inputs = ["{START}"], hlo.expect = [{expected}]}} {{')
    print(*lines, f"return {names} : {types}", "}", sep="\n")


def update(i):
    return f"""%r{i} = stablehlo.slice %x{i - 1} [{i * 7 % SIZE}:{i * 7 % SIZE + 1}] : ({T}) -> {ONE}
      %n{i} = stablehlo.not %r{i} : {ONE}
      %i{i} = stablehlo.constant dense<{i * 3 % SIZE}> : {INDEX}
      %x{i} = stablehlo.dynamic_update_slice %x{i - 1}, %n{i}, %i{i} : ({T}, {ONE}, {INDEX}) -> {T}"""


def updated(steps):
    values = list(START)
    for i in steps:
        values[i * 3 % SIZE] = ~values[i * 7 % SIZE]
    return values


def loop(result, init, carried, trips, body, last):
    return f"""{result}_zero = stablehlo.constant dense<0> : {INDEX}
      {result}_n, {result} = stablehlo.while(%t = {result}_zero, {carried} = {init}) : {INDEX}, {T} cond {{
        %end = stablehlo.constant dense<{trips}> : {INDEX}
        %more = stablehlo.compare LT, %t, %end : ({INDEX}, {INDEX}) -> tensor<i1>
        stablehlo.return %more : tensor<i1>
      }} do {{
        {body}
        %one = stablehlo.constant dense<1> : {INDEX}
        %next = stablehlo.add %t, %one : {INDEX}
        stablehlo.return %next, {last} : {INDEX}, {T}
      }}"""


function("updates", map(update, range(1, 301)), {"%x300": updated(range(1, 301))})

body = "\n".join(map(update, range(2, 52)))
function("updates_in_loop", [loop("%y", "%x0", "%x1", 30, body, "%x51")], {"%y": updated([*range(2, 52)] * 30)})

function("old_values", map(update, range(1, 101)), {f"%x{n}": updated(range(1, n + 1)) for n in (16, 17, 32, 70, 100)})

add = f"%sum = stablehlo.add %c, %x0 : {T}"
loops = [loop(f"%x{i}", f"%x{i - 1}", "%c", 50, add, "%sum") for i in range(1, 141)]
function("loops", loops, {"%x140": [x * (1 + 140 * 50) for x in START]})

sums = [f"%x{i} = stablehlo.add %x{i - 1}, %x0 : {T}" for i in range(1, 401)]
function("results", sums, {f"%x{i}": [x * (i + 1) for x in START] for i in range(401)})

# Long enough to be cut twice, and each buffer is read again far from where it was made.
values, turns = [START], []
for i in range(1, 3001):
    values.append([(a + b + c) % 2**32 for a, b, c in zip(values[i - 1][::-1], values[i // 2], START, strict=True)])
    turns.append(f"""%r{i} = stablehlo.reverse %x{i - 1}, dims = [0] : tensor<?xui32>
      %s{i} = stablehlo.add %r{i}, %x{i // 2} : tensor<?xui32>
      %x{i} = stablehlo.add %s{i}, %x0 : tensor<?xui32>""")
print(f"""func.func @dynamic(%x0: tensor<?xui32>) -> tensor<?xui32>
  attributes {{hlo.inputs = ["{SIZE}xui32={START}"], hlo.expect = ["{SIZE}xui32={values[-1]}"]}} {{""")
print(*turns, "return %x3000 : tensor<?xui32> }", sep="\n")

# More branches than regions may nest, taken from the first to past the last.
add = "{{ %c = stablehlo.constant dense<{}> : {}\n %y = stablehlo.add %x0, %c : {}\n stablehlo.return %y : {} }}"
branches = ", ".join(add.format(i * i, T, T, T) for i in range(150))
print(f"""func.func private @choose(%i: {INDEX}, %x0: {T}) -> {T} {{
  %r = "stablehlo.case"(%i) ({branches}) : ({INDEX}) -> {T}
  return %r : {T} }}""")
choice = f"""%minus = stablehlo.constant dense<2> : {INDEX}
  %i = stablehlo.subtract %t, %minus : {INDEX}
  %chosen = func.call @choose(%i, %c0) : ({INDEX}, {T}) -> {T}"""
total = sum(i * i for i in range(150)) + 5 * 149**2
function("branches", [loop("%z", "%x0", "%c0", 155, choice, "%chosen")], {"%z": [x + total for x in START]})
