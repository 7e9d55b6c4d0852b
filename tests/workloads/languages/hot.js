// Spends its time in hotFunction, for as many seconds as it is told.
function hotFunction(seed) {
    for (let i = 0; i < 3e6; i++)
        seed = (seed * 31 + i) % 1000003;
    return seed;
}

function outerFunction(seconds) {
    const end = Date.now() + 1000 * seconds;
    let seed = 1;

    while (Date.now() < end)
        seed = hotFunction(seed);
    return seed;
}

console.log("ready");
outerFunction(Number(process.argv[2]));
