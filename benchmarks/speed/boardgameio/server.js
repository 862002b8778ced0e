const { Server } = require("boardgame.io/server");

// Its own run() takes no host, and would listen on every interface.
const { app, run } = Server({ games: [require("./race")], origins: false });
const listen = app.listen.bind(app);
app.listen = (port, ready) => listen(port, "127.0.0.1", ready);
run(Number(process.argv[2]), () => console.log("ready"));
process.stdin.resume().on("end", process.exit);
