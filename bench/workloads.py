"""The rows of the benchmark. Row NAME has drivers/NAME_guest.cpp and, where a native equivalent
exists, drivers/NAME_native.cpp. A row built from source is programs/NAME.c instead."""
import dataclasses
from typing import Optional

GAME = "hillclimb-box2d"


@dataclasses.dataclass(frozen=True)
class Workload:
    name: str
    program: str  # The corpus holds PROGRAM.xex
    symbols: dict[str, str]  # The driver's name for each guest symbol that it uses
    tolerance: float  # How far a result may be from the native one
    overrides: tuple[str, ...] = ()  # Those of `symbols` that the driver replaces
    # Indirect calls may lead to any function from the first of these symbols to the second.
    indirect_targets: Optional[tuple[str, str]] = None
    whole_program: bool = False  # They may lead anywhere
    library: Optional[str] = None  # The sources that the native build needs
    replaced_sources: tuple[str, ...] = ()  # Those of them that the native driver stands in for
    from_source: bool = False
    input: Optional[str] = None  # The file that it then reads: in programs/, or a picture.*
    unread: bool = False  # Nobody reads its code or tunes for it, to show whether gains carry over

    @property
    def is_trimmed(self) -> bool:
        """Whether its program is so large that only the functions that run are compiled."""
        return not self.from_source or self.name == "interpreter"

    @property
    def driver(self) -> str:
        return "program" if self.from_source else self.name.split("-")[0]

    @property
    def scene(self) -> list[str]:
        """Row NAME-SCENE has the drivers of NAME, which take SCENE as their last argument."""
        return self.name.split("-")[1:]


def from_source(name: str, tolerance: float = 0, input: Optional[str] = None) -> Workload:
    symbols = {"PREPARE": "bench_prepare", "WORK": "bench_work", "REPORT": "bench_report",
               "SEED": "bench_seed"}
    return Workload(name, f"{name}-program", symbols, tolerance, from_source=True, input=input)


def after_start_up(name: str, unread: bool = False, **symbols: str) -> Workload:
    """Runs in place of the game's main, because it needs the C runtime."""
    return Workload(name, GAME, {"MAIN": "main", **symbols}, 0, overrides=("MAIN",),
                    whole_program=True, unread=unread)


def texture(kind: str) -> Workload:
    files = {"OPEN": "CreateFileA", "GET_SIZE": "GetFileSize", "READ": "ReadFile",
             "CLOSE": "CloseHandle"}
    row = after_start_up(f"texture-{kind}", True, CREATE_TEXTURE="D3DXCreateTextureFromFileA",
                         **files)
    return dataclasses.replace(row, overrides=(*row.overrides, *files), input=f"picture.{kind}")


# What a row reads in place of each input while a profile is recorded.
TRAINING_INPUTS = {
    "interpreter.js": "training.js",
    "/usr/share/fonts/truetype/dejavu/DejaVuSerif.ttf":
        "/usr/share/fonts/truetype/dejavu/DejaVuSans-Bold.ttf",
}

BOX2D = Workload(
    name="box2d",
    program=GAME,
    symbols={
        "ALLOCATE": "?b2Alloc@@YAPAXH@Z",
        "FREE": "?b2Free@@YAXPAX@Z",
        "CONSTRUCT_WORLD": "??0b2World@@QAA@ABUb2Vec2@@@Z",
        "SET_ALLOW_SLEEPING": "?SetAllowSleeping@b2World@@QAAX_N@Z",
        "CREATE_BODY": "?CreateBody@b2World@@QAAPAVb2Body@@PBUb2BodyDef@@@Z",
        "CREATE_FIXTURE": "?CreateFixture@b2Body@@QAAPAVb2Fixture@@PBVb2Shape@@M@Z",
        "SET_AS_BOX": "?SetAsBox@b2PolygonShape@@QAAXMM@Z",
        "STEP": "?Step@b2World@@QAAXMHH@Z",
        "POLYGON_VTABLE": "??_7b2PolygonShape@@6B@",
    },
    tolerance=0.002,
    overrides=("ALLOCATE", "FREE"),
    indirect_targets=(
        "?GetChildEdge@b2ChainShape@@QBAXPAVb2EdgeShape@@H@Z",
        "?SetMotorSpeed@b2WheelJoint@@QAAXM@Z",
    ),
    library="Box2D",
    replaced_sources=("b2BlockAllocator.cpp",),
)

WORKLOADS = [
    BOX2D,
    dataclasses.replace(BOX2D, name="box2d-rain"),
    Workload(
        name="matrices",
        program=GAME,
        symbols={
            "SCALING": "D3DXMatrixScaling",
            "TRANSLATION": "D3DXMatrixTranslation",
            "ROTATION_Z": "D3DXMatrixRotationZ",
            "MULTIPLY": "D3DXMatrixMultiply",
            "TRANSPOSE": "D3DXMatrixTranspose",
        },
        tolerance=0.002,
    ),
    Workload(
        name="trigonometry",
        program=GAME,
        symbols={"SIN": "sin", "COS": "cos"},
        tolerance=1e-6,
    ),
    Workload(name="memcpy", program=GAME, symbols={"MEMCPY": "memcpy"}, tolerance=0),
    after_start_up("sprintf", SPRINTF="sprintf_s"),
    after_start_up("shaders", COMPILE="D3DXCompileShader"),
    from_source("jpeg", input="picture.jpg"),
    from_source("png", input="picture.png"),
    from_source("font", 0.1, "/usr/share/fonts/truetype/dejavu/DejaVuSerif.ttf"),
    from_source("interpreter", input="interpreter.js"),
    from_source("hashing"),
    from_source("cglm", 1e-4),
    from_source("skinning", 1e-4),
    from_source("dots", 1e-5),
    from_source("mixed", 1e-3),
    from_source("virtual"),
    texture("png"),
    texture("jpg"),
    dataclasses.replace(
        after_start_up("parsing", True, STRTOK="strtok_s", STRNCMP="strncmp", STRCHR="strchr",
                       ATOF="atof"),
        tolerance=1e-6,
    ),
    after_start_up("heap", True, MALLOC="malloc", FREE="free"),
]
